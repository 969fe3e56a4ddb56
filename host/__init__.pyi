from .data.dataset import Dataset as Dataset
from .data.pictures import read_picture as read_picture
from .data.read import read_data as read_data
from .training import train as train
