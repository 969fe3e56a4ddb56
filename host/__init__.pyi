from .data.dataset import Dataset as Dataset
from .data.pictures import read_picture as read_picture
from .data.read import read_data as read_data
from .evaluation import evaluate as evaluate
from .operating_point import move_threshold as move_threshold
from .report.page import write_report as write_report
from .training import train as train
