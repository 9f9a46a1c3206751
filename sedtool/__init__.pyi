from .core.errors import InputError as InputError
from .core.errors import SedtoolError as SedtoolError
from .core.errors import UsageError as UsageError
from .core.events import Event as Event
from .core.events import EventTable as EventTable
from .stages.synth import synth as synth
