//! Turns a caller's typed buffers into bytes. Datatypes may differ from rank to rank, so one with
//! gaps is packed here, and all ranks can take the same route.

use std::cell::RefCell;
use std::ffi::c_void;

use smallvec::SmallVec;

use super::cast;
use super::types::{ferry_part, ferry_parts_sink, ferry_sink, ferry_view};
use crate::collective::Targets;
use crate::element::Element;
use crate::error::Result;
use crate::framed::{Expected, Frame, Message};
use crate::memory::{Bytes, Grid, Layout, Scratch, Target, TargetGrid};
use crate::mpi::{Gapped, Typing};

pub type Blocks<'a, const WRITABLE: bool> = SmallVec<[Bytes<'a, WRITABLE>; 8]>;

struct Packed {
    bytes: Scratch,
    /// Where to unpack it, if it is received.
    home: Option<(Gapped, *mut u8)>,
}

/// Each `unsafe fn` needs its pointers to be null, or valid for their counts while this lives.
#[derive(Default)]
pub struct Staging {
    packed: RefCell<Vec<Packed>>,
}

/// Runs `body`, and then unpacks what it has received.
#[inline(always)]
pub fn staged(body: impl FnOnce(&Staging) -> Result<()>) -> Result<()> {
    let mut staging = Staging::default();
    body(&staging)?;
    staging.unpack()
}

impl Staging {
    /// Puts what was received into the caller's buffers.
    #[inline(always)]
    pub fn unpack(&mut self) -> Result<()> {
        for packed in self.packed.get_mut() {
            if let Some((gapped, data)) = packed.home {
                // SAFETY: whoever staged it vouched for `data`.
                unsafe { gapped.unpack(packed.bytes.source(), data) }?;
            }
        }
        Ok(())
    }

    /// A `Source` or a `Target` for `count` elements.
    #[inline(always)]
    pub unsafe fn buffer<const WRITABLE: bool>(
        &self,
        data: *const c_void,
        count: usize,
        typing: &Typing,
        name: &str,
    ) -> Result<Bytes<'_, WRITABLE>> {
        // SAFETY: see above. With gaps only its length is used.
        let direct = unsafe { cast::bytes(data, count, typing.element, name) }?;
        match typing.gapped {
            None => Ok(direct),
            // SAFETY: see above.
            Some(gapped) => unsafe { self.packed_copy(direct, gapped) },
        }
    }

    #[cold]
    unsafe fn packed_copy<const WRITABLE: bool>(
        &self,
        direct: Bytes<WRITABLE>,
        gapped: Gapped,
    ) -> Result<Bytes<'_, WRITABLE>> {
        let bytes = Scratch::new(direct.len())?;
        if !WRITABLE {
            // SAFETY: see above.
            unsafe { gapped.pack(direct.as_ptr(), bytes.target()) }?;
        }
        // SAFETY: `self` keeps the copy, whose bytes do not move.
        let copy = unsafe { Bytes::from_raw(bytes.target().as_ptr(), direct.len()) };
        self.packed
            .borrow_mut()
            .push(Packed { bytes, home: WRITABLE.then_some((gapped, direct.as_ptr())) });
        Ok(copy)
    }

    /// One block for each count, at its offset or else right after the one before.
    #[inline(always)]
    pub unsafe fn blocks<const WRITABLE: bool>(
        &self,
        data: *const c_void,
        counts: *const i64,
        offsets: *const i64,
        peers: usize,
        typing: &Typing,
    ) -> Result<Blocks<'_, WRITABLE>> {
        // SAFETY: see above.
        let (counts, offsets) = unsafe {
            (
                cast::array(counts, peers, "the array of counts")?,
                cast::array(
                    offsets,
                    if offsets.is_null() { 0 } else { peers },
                    "the array of offsets",
                )?,
            )
        };
        let spacing = typing.gapped.map_or(typing.element, |gapped| Element::opaque(gapped.extent));
        let (mut blocks, mut next) = (Blocks::new(), 0usize);
        blocks.reserve(peers);
        for (peer, &count) in counts.iter().enumerate() {
            let count = usize::try_from(count)
                .map_err(|_| error!(Argument, "the count for rank {peer} is negative: {count}"))?;
            if let Some(&offset) = offsets.get(peer).filter(|_| count > 0) {
                next = usize::try_from(offset).map_err(|_| {
                    error!(Argument, "the offset for rank {peer} is negative: {offset}")
                })?;
            }
            let start =
                if data.is_null() { data } else { data.wrapping_byte_add(spacing.bytes(next)?) };
            next = next.saturating_add(count);
            spacing.bytes(next)?;
            // SAFETY: see above.
            blocks.push(unsafe { self.buffer(start, count, typing, "the buffer") }?);
        }
        Ok(blocks)
    }

    #[inline(always)]
    pub unsafe fn parts<const WRITABLE: bool>(
        &self,
        parts: *const ferry_part,
        count: usize,
        typing: &Typing,
    ) -> Result<Blocks<'_, WRITABLE>> {
        // SAFETY: see above.
        let parts = unsafe { cast::array(parts, count, "the array of parts") }?;
        let mut blocks = Blocks::new();
        blocks.reserve(count);
        for part in parts {
            // SAFETY: see above.
            blocks.push(unsafe {
                self.buffer(part.data, cast::count(part.count, "a part's count")?, typing, "a part")
            }?);
        }
        Ok(blocks)
    }

    /// Asks a sink for parts of these sizes in bytes.
    #[inline(always)]
    pub unsafe fn place_parts<'s>(
        &'s self,
        sink: &ferry_parts_sink,
        sizes: &[usize],
        typing: &Typing,
        rooms: &mut Targets<'s>,
    ) -> Result<()> {
        let element = typing.element;
        let mut parts = SmallVec::<[ferry_part; 32]>::new();
        parts.reserve(sizes.len());
        for (index, &size) in sizes.iter().enumerate() {
            let count = element.count_in(size);
            if count * element.size != size {
                bail!(
                    Mismatch,
                    "part {index} has {size} bytes, which is not of the type {element}"
                );
            }
            parts.push(ferry_part { data: std::ptr::null_mut(), count: count as i64 });
        }
        // SAFETY: see above.
        unsafe { sink.ask(&mut parts) }?;

        rooms.reserve(sizes.len());
        for (part, &size) in parts.iter().zip(sizes) {
            // SAFETY: see above.
            rooms
                .push(unsafe { self.buffer(part.data, element.count_in(size), typing, "a part") }?);
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn grid<const WRITABLE: bool>(
        &self,
        view: &ferry_view,
        frame: &Frame,
        typing: &Typing,
    ) -> Result<Grid<'_, WRITABLE>> {
        if frame.cols == 1 {
            // SAFETY: see above.
            return Ok(unsafe { self.buffer(view.data, frame.rows, typing, "the data") }?.into());
        }
        if frame.rows == 0 || frame.cols == 0 {
            return Ok(Bytes::EMPTY.into());
        }
        let stride = cast::count(view.stride, "the stride")?;
        if stride < frame.rows {
            bail!(Argument, "the stride, {stride}, is less than the matrix's {} rows", frame.rows);
        }
        if typing.gapped.is_some() {
            bail!(Argument, "a matrix takes no datatype with gaps");
        }
        let span = stride.saturating_mul(frame.cols - 1).saturating_add(frame.rows);
        // SAFETY: see above.
        let span = unsafe { self.buffer(view.data, span, typing, "the data") }?;
        let size = frame.element.size;
        Ok(Grid::new(span, Layout { run: frame.rows * size, stride: stride * size }, frame.cols))
    }

    #[inline(always)]
    pub unsafe fn message(&self, view: &ferry_view, zero_is_empty: bool) -> Result<Message<'_>> {
        // SAFETY: see above.
        unsafe {
            let typing = view.r#type.typing()?;
            let frame = view.frame(typing.element)?;
            Ok(Message::new(frame, self.grid(view, &frame, &typing)?, zero_is_empty))
        }
    }
}

/// A caller's view that a frame is to be received into.
pub struct Room<'a> {
    view: &'a mut ferry_view,
    sink: Option<&'a ferry_sink>,
    typing: Typing,
    pub expected: Expected,
}

impl<'a> Room<'a> {
    /// # Safety
    /// Both are null or valid during `'a`, and so is the memory that they give.
    #[inline(always)]
    pub unsafe fn new(view: *mut ferry_view, sink: *const ferry_sink) -> Result<Self> {
        // SAFETY: see above.
        let (view, sink) = unsafe { (cast::mutable(view, "the view")?, sink.as_ref()) };
        // SAFETY: see above.
        let typing = unsafe { view.r#type.typing() }?;
        let mut expected = Expected::any(view.checked_shape()?, typing.element);
        if sink.is_none() {
            let most = view.frame(typing.element)?;
            let unused = Staging::default();
            // SAFETY: see above. It is only checked, so that a bad buffer is refused before the wait.
            unsafe { unused.grid::<true>(view, &most, &Typing { gapped: None, ..typing }) }?;
            expected.capacity = Some([most.rows, most.cols]);
        }
        Ok(Self { view, sink, typing, expected })
    }

    #[inline(always)]
    pub fn place<'s>(
        &mut self,
        staging: &'s Staging,
        source: usize,
        frame: &Frame,
    ) -> Result<TargetGrid<'s>> {
        (self.view.rows, self.view.cols) = (frame.rows as i64, frame.cols as i64);
        // SAFETY: `new` was promised that the sink and the memory are valid.
        unsafe {
            if let Some(sink) = self.sink {
                sink.ask(source, self.view)?;
            }
            staging.grid(self.view, frame, &self.typing)
        }
    }
}

/// Asks `sink` for `count` elements, for a call whose result is one sequence.
///
/// # Safety
/// The sink is null or live, and what it gives is valid during `'a`.
pub unsafe fn place_sequence<'a>(
    sink: *const ferry_sink,
    source: usize,
    count: usize,
    element: Element,
) -> Result<Target<'a>> {
    let mut view = ferry_view::describing(&Frame::sequence(element, count));
    // SAFETY: see above.
    unsafe {
        cast::reference(sink, "the sink")?.ask(source, &mut view)?;
        cast::bytes(view.data, count, element, "the sink's buffer")
    }
}
