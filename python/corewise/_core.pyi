from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy
import numpy.typing
from numpy.typing import ArrayLike

# To a type checker, every kind of array is of this class.
from corewise._ndarray import ndarray as ndarray

__version__: str

DeviceLike: TypeAlias = Device | str | None
DType: TypeAlias = numpy.dtype[Any]
DTypeLike: TypeAlias = numpy.typing.DTypeLike | None

_T = TypeVar("_T")
_Array = Callable[..., ndarray]
_Arrays = Callable[..., tuple[ndarray, ...]]

class Device:
    _is_host: bool
    def __init__(self, name: DeviceLike = None) -> None: ...
    @property
    def name(self) -> str: ...

class Scope:
    def __init__(self, device: Device) -> None: ...
    def close(self) -> None: ...

class Operation:
    _name: str
    _signature: str
    _summary: str
    _loops: list[list[DType]]
    @property
    def nin(self) -> int: ...
    @property
    def nout(self) -> int: ...
    @property
    def identity(self) -> float | None: ...

class Gufunc(Operation):
    _has_captures: bool
    def _become(self, operation: Operation, /) -> None: ...
    def __init__(self, operation: Operation, home: str | None, /) -> None: ...
    def __call__(self, *operands: ArrayLike | None, **keywords: Any) -> Any: ...

class Fused:
    def __init__(self, name: str, body: Callable[..., Any], /) -> None: ...
    def __call__(self, *operands: ArrayLike) -> tuple[ndarray, ...]: ...

class Mapped:
    def __init__(
        self, name: str, body: Callable[..., Any], in_axes: tuple[int | None, ...], /
    ) -> None: ...
    def __call__(self, *operands: ArrayLike) -> tuple[tuple[ndarray, ...], int]: ...

class Generator:
    device: Device
    seed: int
    position: int
    spawned: int
    def spawn(self, count: int, /) -> list[Generator]: ...
    def restore(self, seed: int, position: int, /) -> None: ...

class _Draws:
    def __getattr__(self, distribution: str) -> _Array: ...

draws: _Draws

class Array:
    _flags: tuple[bool, bool, bool]
    _is_on_host: bool
    _is_scalar: bool
    _is_traced: bool
    _is_traced_number: bool
    @property
    def dtype(self) -> DType: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def device(self) -> Device: ...
    @property
    def T(self) -> ndarray: ...
    @property
    def mT(self) -> ndarray: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[ndarray]: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __index__(self) -> int: ...
    def __array__(
        self, dtype: DTypeLike = None, copy: bool | None = None
    ) -> numpy.typing.NDArray[Any]: ...
    def __bool__(self) -> bool: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __getitem__(self, key: Any, /) -> ndarray: ...
    def __setitem__(self, key: Any, value: ArrayLike, /) -> None: ...
    def __eq__(self, other: object, /) -> ndarray: ...  # type: ignore[override]
    def __ne__(self, other: object, /) -> ndarray: ...  # type: ignore[override]
    def __lt__(self, other: ArrayLike, /) -> ndarray: ...
    def __le__(self, other: ArrayLike, /) -> ndarray: ...
    def __gt__(self, other: ArrayLike, /) -> ndarray: ...
    def __ge__(self, other: ArrayLike, /) -> ndarray: ...
    def __add__(self, other: ArrayLike, /) -> ndarray: ...
    def __sub__(self, other: ArrayLike, /) -> ndarray: ...
    def __mul__(self, other: ArrayLike, /) -> ndarray: ...
    def __truediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __floordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __mod__(self, other: ArrayLike, /) -> ndarray: ...
    def __pow__(self, other: ArrayLike, /) -> ndarray: ...
    def __matmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __and__(self, other: ArrayLike, /) -> ndarray: ...
    def __or__(self, other: ArrayLike, /) -> ndarray: ...
    def __xor__(self, other: ArrayLike, /) -> ndarray: ...
    def __lshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __radd__(self, other: ArrayLike, /) -> ndarray: ...
    def __rsub__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rtruediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rfloordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmod__(self, other: ArrayLike, /) -> ndarray: ...
    def __rpow__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmatmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rand__(self, other: ArrayLike, /) -> ndarray: ...
    def __ror__(self, other: ArrayLike, /) -> ndarray: ...
    def __rxor__(self, other: ArrayLike, /) -> ndarray: ...
    def __rlshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rrshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __iadd__(self, other: ArrayLike, /) -> ndarray: ...
    def __isub__(self, other: ArrayLike, /) -> ndarray: ...
    def __imul__(self, other: ArrayLike, /) -> ndarray: ...
    def __itruediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __ifloordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __imod__(self, other: ArrayLike, /) -> ndarray: ...
    def __ipow__(self, other: ArrayLike, /) -> ndarray: ...
    def __imatmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __iand__(self, other: ArrayLike, /) -> ndarray: ...
    def __ior__(self, other: ArrayLike, /) -> ndarray: ...
    def __ixor__(self, other: ArrayLike, /) -> ndarray: ...
    def __ilshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __irshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __neg__(self) -> ndarray: ...
    def __pos__(self) -> ndarray: ...
    def __abs__(self) -> ndarray: ...
    def __invert__(self) -> ndarray: ...

HostArray: type[Any]
OpaqueArray: type[Any]
host_scalars: tuple[type, ...]
bound_classes: tuple[Any, ...]

def bound_function(function: Callable[..., Any], home: Any, is_builtin: bool, /) -> Any: ...

class ArrayClass(type): ...

def set_host_metaclass(metaclass: type, /) -> None: ...
def restore_writeable(x: Array, /) -> None: ...
def number_of(x: Array, /) -> Any: ...
def number_part(x: Array, is_imaginary: bool, /) -> ndarray: ...
def is_eager() -> bool: ...
def backends() -> dict[str, tuple[bool, str, str]]: ...
def call_on(device: Device, function: Callable[..., _T], args: Any, kwargs: Any, /) -> _T: ...
def holds_opaque(value: object, /) -> bool: ...
def lend(x: Array, stream: int, /) -> int: ...
def lend_tensor(x: Array, ordinal: int, /) -> Any: ...
def borrow(
    owner: object,
    address: int,
    dtype: Any,
    writeable: bool,
    shape: Any,
    strides: Any,
    stream: int,
    /,
) -> ndarray: ...
def borrow_capsule(capsule: object, /) -> ndarray: ...
def mark_copied(capsule: object, /) -> None: ...
def offer_cuda(folder: bytes, /) -> None: ...
def offer_blas(path: bytes, /) -> None: ...
def offer_compiler(path: bytes, /) -> None: ...
def set_compiler(compiler: bytes, /) -> None: ...
def set_cache_dir(path: bytes, /) -> None: ...
def set_cache_size(size: int, /) -> None: ...
def gufunc_for_item(name: str, body: Callable[..., Any], item: tuple[Any, ...], /) -> Operation: ...
def compile(gufunc: Operation, examples: tuple[Any, ...], /) -> Operation: ...
def export_c(
    gufunc: Operation, examples: tuple[Any, ...], name: str, directory: bytes, /
) -> None: ...
def free_cached_memory(device: Device, /) -> int: ...
def counters() -> dict[str, int]: ...
def explain(calls: Callable[[], object], source: bool, /) -> str: ...

evaluate: _Array
open_file: _Array
open_sliceable: _Array
flush: Callable[..., None]
set_memory_limit: Callable[..., None]
get_memory_limit: Callable[[], int]
set_scratch_folder: Callable[..., None]
get_scratch_folder: Callable[[], bytes]
set_tile_device: Callable[..., None]
get_tile_device: Callable[[], Device]
set_progress: Callable[..., None]
fori_loop: _Arrays
while_loop: _Arrays
scan: _Arrays
branch: _Arrays
jacobians: Callable[..., tuple[tuple[ndarray, ...], ...]]
jvp: Callable[..., tuple[tuple[ndarray, ...], ...]]
vjp: Callable[..., tuple[tuple[ndarray, ...], tuple[ndarray, ...], _Arrays]]
stop_gradient: Callable[..., ndarray]
with_jvp: _Arrays
with_vjp: _Arrays
least_squares: Callable[..., dict[str, ndarray]]
curve_fit: Callable[..., dict[str, ndarray]]
root: Callable[..., dict[str, ndarray]]
dynamic_slice: Callable[..., ndarray]
dynamic_update_slice: Callable[..., ndarray]

def is_tracing() -> bool: ...
def traced_gufunc(signature: str, name: str, body: Callable[..., Any], /) -> Operation: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def operation(name: str, /) -> Operation: ...
def operations() -> dict[str, Operation]: ...
def overrides_ufuncs(value: object, /) -> bool: ...
def dtype(dtype: DTypeLike, /) -> DType: ...
def generator(device: DeviceLike, seed: int, position: int, /) -> Generator: ...
def unseeded_generator(device: DeviceLike, /) -> Generator: ...
def with_key_source(
    source: Callable[[Callable[[], int]], int], calls: Callable[[], _T], /
) -> _T: ...

array_equal: Callable[..., bool]
array_equiv: Callable[..., bool]
can_cast: Callable[..., bool]
isdtype: Callable[..., bool]
result_type: Callable[..., DType]
broadcast_shapes: Callable[..., tuple[int, ...]]
finfo: Callable[..., tuple[int, float, float, float, float, float, DType]]
iinfo: Callable[..., tuple[int, int, int, DType]]
array_split: _Arrays
broadcast_arrays: _Arrays
diag_indices: _Arrays
dsplit: _Arrays
gradient: _Arrays
histogram: _Arrays
histogramdd: _Arrays
hsplit: _Arrays
intersect1d: _Arrays
ix_: _Arrays
meshgrid: _Arrays
nonzero: _Arrays
polydiv: _Arrays
polyfit: _Arrays
split: _Arrays
tril_indices: _Arrays
triu_indices: _Arrays
unique: _Arrays
unravel_index: _Arrays
unstack: _Arrays
vsplit: _Arrays
at: Callable[..., None]
copyto: Callable[..., None]
fill_diagonal: Callable[..., None]
place: Callable[..., None]
put: Callable[..., None]
put_along_axis: Callable[..., None]
putmask: Callable[..., None]
save: Callable[..., None]
set_cuda_borrower: Callable[..., None]
accumulate: _Array
adopt: _Array
all: _Array
angle: _Array
any: _Array
append: _Array
arange: _Array
argmax: _Array
argmin: _Array
argpartition: _Array
argsort: _Array
argwhere: _Array
astype: _Array
atleast_1d: _Array
atleast_2d: _Array
atleast_3d: _Array
average: _Array
bartlett: _Array
bincount: _Array
blackman: _Array
block: _Array
broadcast_to: _Array
choose: _Array
clip: _Array
column_stack: _Array
compress: _Array
concat: _Array
cond: _Array
convolve: _Array
copy: _Array
corrcoef: _Array
correlate: _Array
count_nonzero: _Array
cov: _Array
cross: _Array
cross_product: _Array
cumprod: _Array
cumsum: _Array
cumulative_prod: _Array
cumulative_sum: _Array
delete: _Array
diag: _Array
diagflat: _Array
diagonal: _Array
diff: _Array
digitize: _Array
dot: _Array
dstack: _Array
ediff1d: _Array
einsum: _Array
empty: _Array
empty_like: _Array
expand_dims: _Array
extract: _Array
eye: _Array
fft2: _Array
fft: _Array
fftfreq: _Array
fftn: _Array
fftshift: _Array
flatnonzero: _Array
flip: _Array
fliplr: _Array
flipud: _Array
geomspace: _Array
hamming: _Array
hanning: _Array
hermitian_function: _Array
hfft: _Array
histogram_bin_edges: _Array
hstack: _Array
i0: _Array
ifft2: _Array
ifft: _Array
ifftn: _Array
ifftshift: _Array
ihfft: _Array
imag: _Array
indices: _Array
inner: _Array
insert: _Array
interp: _Array
irfft2: _Array
irfft: _Array
irfftn: _Array
isclose: _Array
iscomplex: _Array
isin: _Array
isneginf: _Array
isposinf: _Array
isreal: _Array
kaiser: _Array
kron: _Array
lexsort: _Array
linspace: _Array
load: _Array
log_softmax: _Array
logspace: _Array
logsumexp: _Array
matrix_norm: _Array
matrix_power: _Array
matrix_rank: _Array
matrix_transpose: _Array
max: _Array
mean: _Array
median: _Array
min: _Array
moveaxis: _Array
multi_dot: _Array
nan_to_num: _Array
nanargmax: _Array
nanargmin: _Array
nancumprod: _Array
nancumsum: _Array
nanmax: _Array
nanmean: _Array
nanmedian: _Array
nanmin: _Array
nanpercentile: _Array
nanprod: _Array
nanquantile: _Array
nanstd: _Array
nansum: _Array
nanvar: _Array
norm: _Array
ones: _Array
outer: _Array
packbits: _Array
pad: _Array
partition: _Array
percentile: _Array
pinv: _Array
poly: _Array
polyadd: _Array
polyder: _Array
polyint: _Array
polymul: _Array
polysub: _Array
polyval: _Array
prod: _Array
ptp: _Array
quantile: _Array
ravel: _Array
ravel_multi_index: _Array
real: _Array
real_if_close: _Array
reduce: _Array
reduceat: _Array
repeat: _Array
reshape: _Array
resize: _Array
rfft2: _Array
rfft: _Array
rfftfreq: _Array
rfftn: _Array
roll: _Array
rollaxis: _Array
roots: _Array
rot90: _Array
round: _Array
searchsorted: _Array
select: _Array
setdiff1d: _Array
setxor1d: _Array
signed_logsumexp: _Array
sinc: _Array
sliding_window_view: _Array
softmax: _Array
sort: _Array
sort_complex: _Array
squeeze: _Array
stack: _Array
stack_opaque: _Array
std: _Array
sum: _Array
swapaxes: _Array
take: _Array
take_along_axis: _Array
tensordot: _Array
tensordot_axes: _Array
tensorinv: _Array
tensorsolve: _Array
tile: _Array
to_device: _Array
trace: _Array
transpose: _Array
trapezoid: _Array
tri: _Array
tril: _Array
trim_zeros: _Array
triu: _Array
union1d: _Array
unpackbits: _Array
unwrap: _Array
vander: _Array
var: _Array
vdot: _Array
vector_norm: _Array
vector_outer: _Array
view_as: _Array
vstack: _Array
where: _Array
zeros: _Array
