"""From fitted estimators to the integer machines."""
