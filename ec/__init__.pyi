from .errors import InputError as InputError
from .inference import run as run
from .syntax.program import Program as Program
from .syntax.program import bundled as bundled
from .syntax.program import load as load
from .syntax.program import parse as parse
from .syntax.terms import quote as quote
