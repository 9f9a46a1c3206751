from .reading import read_events as read_events
from .reading import read_label_files as read_label_files
from .writing import save_events as save_events
from .writing import write_events as write_events
