from . import analysis as analysis
from . import figures as figures
from . import hf as hf
from . import lab as lab
from . import losses as losses
from . import nn as nn
from . import reading as reading
from . import tokenizers as tokenizers
from .analysis.guess import best_guess as best_guess
from .errors import InputError as InputError
from .losses import Constant as Constant
from .losses import asinh as asinh
from .losses import huber as huber
from .losses import log_ratio as log_ratio
from .losses import mall as mall
from .losses import mall_terms as mall_terms
from .losses import mse as mse
from .losses import msle as msle
from .losses import ntl as ntl
from .losses import register_loss as register_loss
from .notebook import show as show
from .reading import find_numbers as find_numbers
from .reading import read_number as read_number
from .tokenizers import get_tokenizer as get_tokenizer

__version__: str
