"""Every name that `corewise` and the namespace of each back end offer."""

# ruff: noqa: F403

from math import e as e, inf as inf, nan as nan, pi as pi

from numpy import errstate as errstate, exceptions as exceptions, newaxis as newaxis

from corewise import (
    fft as fft,
    lib as lib,
    linalg as linalg,
    optimize as optimize,
    random as random,
    special as special,
)
from corewise._ahead import *
from corewise._applying import *
from corewise._backends import *
from corewise._control import *
from corewise._creation import *
from corewise._custom_rules import *
from corewise._derivatives import *
from corewise._dtypes import *
from corewise._editing import *
from corewise._errors import *
from corewise._everyday import *
from corewise._files import *
from corewise._functions import *
from corewise._grids import *
from corewise._histograms import *
from corewise._indices import *
from corewise._joining import *
from corewise._manipulation import *
from corewise._math import *
from corewise._nans import *
from corewise._ndarray import ndarray as ndarray
from corewise._polynomials import *
from corewise._progressions import *
from corewise._sampled import *
from corewise._searching import *
from corewise._statistics import *
from corewise._ufunc import ufunc as ufunc
from corewise._ufuncs import *
from corewise._vmap import *
