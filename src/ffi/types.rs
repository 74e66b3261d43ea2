//! The values that callers describe their data with.

use std::ffi::{c_int, c_void};

use super::cast;
use crate::collective::Reducer;
use crate::element::{Element, Kind, Op};
use crate::error::Result;
use crate::framed::{Frame, Shape};
use crate::memory::{Kernel, Source, Target};
use crate::mpi::sys::{MPI_Datatype, MPI_Op};
use crate::mpi::{Operator, Typing};

/// A record that Ferry only moves, or combines by a callback.
pub const FERRY_OPAQUE: u32 = 0;
pub const FERRY_SIGNED: u32 = 1;
pub const FERRY_UNSIGNED: u32 = 2;
pub const FERRY_FLOAT: u32 = 3;
pub const FERRY_COMPLEX: u32 = 4;
pub const FERRY_BOOL: u32 = 5;
/// Made by `ferry_mpi_type`.
pub const FERRY_MPI_DATATYPE: u32 = 6;

/// An element type, such as `{FERRY_FLOAT, sizeof(double), 0}`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_type {
    pub kind: u32,
    /// In bytes.
    pub size: u32,
    /// The `MPI_Datatype` as an integer for `FERRY_MPI_DATATYPE`, and else 0.
    pub handle: usize,
}

/// Integer sums and products wrap.
pub const FERRY_SUM: u32 = 0;
pub const FERRY_PRODUCT: u32 = 1;
/// For floats, the minimum and maximum are NaN if any value is, and put -0 below +0.
pub const FERRY_MIN: u32 = 2;
pub const FERRY_MAX: u32 = 3;
pub const FERRY_AND: u32 = 4;
pub const FERRY_OR: u32 = 5;
pub const FERRY_XOR: u32 = 6;
pub const FERRY_BIT_AND: u32 = 7;
pub const FERRY_BIT_OR: u32 = 8;
pub const FERRY_BIT_XOR: u32 = 9;
/// The caller's `combine`, which must be associative but need not commute.
pub const FERRY_CALLBACK: u32 = 10;
/// Made by `ferry_mpi_op`.
pub const FERRY_MPI_OP: u32 = 11;

/// Sets `right[i] = left[i] op right[i]`, where `left` is from the lower ranks. Must not throw.
pub type ferry_combine = Option<
    unsafe extern "C-unwind" fn(
        context: *mut c_void,
        left: *const c_void,
        right: *mut c_void,
        count: i64,
    ),
>;

/// A reduction, such as `{FERRY_SUM, NULL, NULL}`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_op {
    pub kind: u32,
    pub combine: ferry_combine,
    pub context: *mut c_void,
}

pub const FERRY_SCALAR: u32 = 0;
pub const FERRY_SEQUENCE: u32 = 1;
pub const FERRY_MATRIX: u32 = 2;
/// Only reported, for what `ferry_send_list` sent. `rows` is the number of sequences.
pub const FERRY_LIST: u32 = 3;

/// A framed message, or the room for one.
///
/// A scalar ignores the three sizes, and a sequence has `rows` elements. A matrix is column-major,
/// with its columns `stride` elements apart; what lies between them is neither read nor written.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_view {
    pub data: *mut c_void,
    pub r#type: ferry_type,
    pub shape: u32,
    pub rows: i64,
    pub cols: i64,
    pub stride: i64,
}

/// Allocates the room for a message once its size is known.
///
/// `place` gets the view with `rows` and `cols` set, and sets `data`, and for a matrix `stride`.
/// It returns false to refuse. It must not call Ferry on the same communicator.
#[repr(C)]
pub struct ferry_sink {
    pub place: Option<
        unsafe extern "C-unwind" fn(
            context: *mut c_void,
            source: c_int,
            view: *mut ferry_view,
        ) -> bool,
    >,
    pub context: *mut c_void,
}

/// `count` elements at `data`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_part {
    pub data: *mut c_void,
    pub count: i64,
}

/// Like `ferry_sink`, for several parts. `place` is called once, with every `count` set, and sets
/// every `data`.
#[repr(C)]
pub struct ferry_parts_sink {
    pub place: Option<
        unsafe extern "C-unwind" fn(
            context: *mut c_void,
            parts: *mut ferry_part,
            count: i64,
        ) -> bool,
    >,
    pub context: *mut c_void,
}

impl ferry_type {
    #[inline]
    pub(crate) fn of(element: Element) -> Self {
        Self { kind: element.kind as u32, size: element.size as u32, handle: 0 }
    }

    /// The caller's MPI datatype, if that is what this is.
    #[inline]
    pub(crate) fn datatype(self) -> Option<MPI_Datatype> {
        let is_mpi = cfg!(feature = "mpi") && self.kind == FERRY_MPI_DATATYPE;
        is_mpi.then_some(MPI_Datatype(self.handle as _))
    }

    /// # Safety
    /// A datatype in it is live.
    #[inline(always)]
    pub(crate) unsafe fn typing(&self) -> Result<Typing> {
        match (Kind::from_number(self.kind), self.datatype()) {
            (Some(_), _) if self.size == 0 => bail!(Argument, "the element type has size 0"),
            (Some(kind), _) => {
                Ok(Typing { element: Element::new(kind, self.size as usize), gapped: None })
            }
            // SAFETY: see above.
            (None, Some(datatype)) => unsafe { Typing::of(datatype) },
            (None, None) => {
                let kind = self.kind;
                bail!(Argument, "{kind} is not a kind of element type")
            }
        }
    }

    /// For calls that work on the caller's memory directly.
    ///
    /// # Safety
    /// As for `typing`.
    #[inline]
    pub(crate) unsafe fn element(self) -> Result<Element> {
        // SAFETY: see above.
        match unsafe { self.typing() }? {
            Typing { element, gapped: None } => Ok(element),
            _ => bail!(Argument, "this call takes no datatype with gaps or reordered fields"),
        }
    }
}

impl ferry_op {
    /// Runs `body` with this operation on `datatype`.
    ///
    /// # Safety
    /// The handles or the callback in both are live.
    #[inline(always)]
    pub(crate) unsafe fn with_reducer<T>(
        self,
        datatype: ferry_type,
        body: impl FnOnce(&Reducer) -> Result<T>,
    ) -> Result<T> {
        // SAFETY: see above.
        let Typing { element, gapped } = unsafe { datatype.typing() }?;
        let callback;
        let reducer = match (Op::from_number(self.kind), self.combine) {
            (Some(op), _) if gapped.is_none() => Reducer::builtin(element, op)?,
            (None, Some(combine)) if self.kind == FERRY_CALLBACK && gapped.is_none() => {
                callback = move |left: Source, right: Target| {
                    let count = (right.len() / element.size) as i64;
                    // SAFETY: the caller's function, with `count` elements on each side.
                    unsafe {
                        combine(self.context, left.as_ptr().cast(), right.as_ptr().cast(), count)
                    }
                };
                Reducer::callback(element, &callback)
            }
            // SAFETY: see above.
            _ => unsafe { self.mpi_reducer(datatype, Typing { element, gapped }) }?,
        };
        body(&reducer)
    }

    unsafe fn mpi_reducer<'a>(
        self,
        datatype: ferry_type,
        Typing { element, gapped }: Typing,
    ) -> Result<Reducer<'a>> {
        match self.kind {
            FERRY_MPI_OP if cfg!(feature = "mpi") => {}
            ..=FERRY_CALLBACK if gapped.is_some() => {
                bail!(Argument, "a datatype with gaps needs an MPI operation")
            }
            FERRY_CALLBACK => bail!(Argument, "the operation's callback is null"),
            kind => bail!(Argument, "{kind} is not a kind of operation"),
        }
        let raw = MPI_Op(self.context.expose_provenance() as _);
        if let Some(op) = Op::of_predefined(raw).filter(|&op| Kernel::find(element, op).is_some()) {
            return Reducer::builtin(element, op);
        }
        let Some(datatype) = datatype.datatype().or_else(|| element.mpi_datatype()) else {
            bail!(Argument, "an MPI operation needs an MPI datatype, not the type {element}");
        };
        let element = gapped.map_or(element, |gapped| Element::opaque(gapped.extent));
        // SAFETY: both are live.
        Ok(Reducer::of_mpi(
            element,
            unsafe { Operator::of_caller(datatype, raw) },
            gapped.is_none(),
        ))
    }
}

impl ferry_view {
    #[inline(always)]
    pub(crate) fn checked_shape(&self) -> Result<Shape> {
        match Shape::from_number(self.shape) {
            Some(Shape::List) | None => bail!(
                Argument,
                "the shape is {}, which is not that of a scalar, sequence or matrix",
                self.shape
            ),
            Some(shape) => Ok(shape),
        }
    }

    /// Whether it is a scalar or sequence of a type that needs nothing of MPI.
    #[inline(always)]
    pub(crate) fn is_simple(&self) -> bool {
        self.r#type.kind < FERRY_MPI_DATATYPE && self.shape < FERRY_MATRIX
    }

    /// The frame that the view's own sizes give.
    #[inline(always)]
    pub(crate) fn frame(&self, element: Element) -> Result<Frame> {
        let shape = self.checked_shape()?;
        let rows = if shape == Shape::Scalar {
            1
        } else {
            cast::count(self.rows, "the number of rows or elements")?
        };
        let cols = if shape == Shape::Matrix {
            cast::count(self.cols, "the number of columns")?
        } else {
            1
        };
        Ok(Frame::new(shape, element, rows, cols))
    }

    /// Says what `frame` is, with no data.
    pub(crate) fn describing(frame: &Frame) -> Self {
        let (rows, cols) = (frame.rows as i64, frame.cols as i64);
        Self {
            data: std::ptr::null_mut(),
            r#type: ferry_type::of(frame.element),
            shape: frame.shape as u32,
            rows,
            cols,
            stride: rows,
        }
    }

    /// What a sink is asked to find room for.
    #[inline(always)]
    pub(crate) fn unplaced_sequence(r#type: ferry_type, rows: i64) -> Self {
        Self {
            data: std::ptr::null_mut(),
            r#type,
            shape: FERRY_SEQUENCE,
            rows,
            cols: 1,
            stride: rows,
        }
    }
}

impl ferry_sink {
    /// Asks for the room that `view` describes.
    ///
    /// # Safety
    /// The callback is live.
    #[inline(always)]
    pub(crate) unsafe fn ask(&self, source: usize, view: &mut ferry_view) -> Result<()> {
        let place = self.place.ok_or_else(|| error!(Argument, "the sink's function is null"))?;
        // SAFETY: see above.
        if !unsafe { place(self.context, source as c_int, view) } {
            bail!(
                Refused,
                "the sink refused {} x {} elements from rank {source}",
                view.rows,
                view.cols
            );
        }
        Ok(())
    }
}

impl ferry_parts_sink {
    /// # Safety
    /// The callback is live.
    #[inline(always)]
    pub(crate) unsafe fn ask(&self, parts: &mut [ferry_part]) -> Result<()> {
        let place = self.place.ok_or_else(|| error!(Argument, "the sink's function is null"))?;
        // SAFETY: see above.
        if !unsafe { place(self.context, parts.as_mut_ptr(), parts.len() as i64) } {
            bail!(Refused, "the sink refused {} parts", parts.len());
        }
        Ok(())
    }
}

/// Any MPI datatype, for every call that takes a type. Local. The caller keeps the datatype.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub extern "C" fn ferry_mpi_type(datatype: MPI_Datatype) -> ferry_type {
    ferry_type { kind: FERRY_MPI_DATATYPE, size: 0, handle: datatype.0 as usize }
}

/// Any MPI operation. Local. Predefined ones on predefined types run on Ferry's own kernels.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub extern "C" fn ferry_mpi_op(op: MPI_Op) -> ferry_op {
    ferry_op {
        kind: FERRY_MPI_OP,
        combine: None,
        context: std::ptr::with_exposed_provenance_mut(op.0 as usize),
    }
}
