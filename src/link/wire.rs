//! Frames as MPI messages: a head, which carries a small payload, and else the payload in chunks
//! on the same tag.

use bytemuck::{Pod, Zeroable};

use super::{Envelope, Frame, Progress};
use crate::error::Result;
use crate::memory::{Source, SourceGrid, Target, TargetGrid};
use crate::mpi::{Communicator, Request};
use crate::settings;

pub const LONGEST_HEAD: usize = 4000;
/// Below this size, packing a matrix is quicker than making a datatype for it.
pub const LONGEST_PACKED: usize = 32 << 10;

const JOINED: u16 = 1;
const HAS_SIZES: u16 = 2;
/// In each head, so that a stray message on a lent tag is not taken for a frame.
const MARK: u16 = 0xfe77;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Start {
    number: u32,
    flags: u16,
    mark: u16,
    label: u64,
}

/// The bytes, rows and columns, where the length of the head does not tell them.
type Sizes = [u64; 3];

/// Whether a head of `head` bytes may carry the payload. MPIs stop sending at once a little
/// below some power of two, so the head must not push a payload across one.
#[inline(always)]
fn joins(head: usize, payload: usize, longest: usize) -> bool {
    let class = |len: usize| len.max(256).next_power_of_two();
    head + payload <= longest && class(head + payload) == class(payload)
}

/// Writes the head into `buffer`. Returns its length, and whether it carries the payload.
#[inline(always)]
pub fn encode(envelope: &Envelope, data: SourceGrid, mut buffer: Target) -> (usize, bool) {
    let Envelope { number, label, bytes, dims } = *envelope;
    let (longest, sizes) = (buffer.len(), [bytes as u64, dims[0], dims[1]]);
    let has_sizes = dims != [0; 2] || !joins(size_of::<Start>(), bytes, longest);
    let len = size_of::<Start>() + if has_sizes { size_of::<Sizes>() } else { 0 };
    let joined = joins(len, bytes, longest);
    let flags = if joined { JOINED } else { 0 } | if has_sizes { HAS_SIZES } else { 0 };
    buffer.split_off(size_of::<Start>()).copy_from(Source::of(&[Start {
        number,
        flags,
        mark: MARK,
        label,
    }]));
    if has_sizes {
        buffer.split_off(size_of::<Sizes>()).copy_from(Source::of(&sizes));
    }
    if joined {
        data.read_at(0, buffer.split_off(bytes));
    }
    (longest - buffer.len(), joined)
}

#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub number: u32,
    pub frame: Frame,
    /// Where the payload starts in the head, if it is there.
    pub joined_at: Option<usize>,
}

/// `None` if `message` is not the head of a frame.
#[inline(always)]
pub fn decode(message: &[u8]) -> Option<Head> {
    let (start, mut rest) = message.split_at_checked(size_of::<Start>())?;
    let Start { number, flags, mark, label } = bytemuck::pod_read_unaligned(start);
    let mut sizes: Sizes = [rest.len() as u64, 0, 0];
    if flags & HAS_SIZES != 0 {
        let (bytes, after) = rest.split_at_checked(size_of::<Sizes>())?;
        (sizes, rest) = (bytemuck::pod_read_unaligned(bytes), after);
    }
    let frame = Frame::of(&Envelope {
        number,
        label,
        bytes: sizes[0] as usize,
        dims: [sizes[1], sizes[2]],
    })?;
    let joined_at = (flags & JOINED != 0).then_some(message.len() - rest.len());
    let whole = rest.len() == if joined_at.is_some() { sizes[0] as usize } else { 0 };
    (mark == MARK && whole).then_some(Head { number, frame, joined_at })
}

/// The MPI side of a pair's channel.
#[derive(Clone, Copy)]
pub struct Address {
    pub comm: Communicator,
    pub peer: usize,
    pub tag: i32,
}

/// MPI messages under way.
#[derive(Default)]
pub struct Requests<'a> {
    head: Option<Request<'a>>,
    chunks: Vec<Request<'a>>,
}

impl<'a> Requests<'a> {
    #[inline(always)]
    pub fn send_head(&mut self, head: Source<'a>, to: Address) -> Result<()> {
        self.head = Some(to.comm.start_send(head, to.peer, to.tag)?);
        Ok(())
    }

    pub fn send_payload(&mut self, frame: &Frame, data: SourceGrid<'a>, to: Address) -> Result<()> {
        for chunk in data.pieces(frame.column_bytes(), settings::get().chunk()) {
            self.chunks.push(to.comm.start_send(chunk, to.peer, to.tag)?);
        }
        Ok(())
    }

    pub fn receive_payload(
        &mut self,
        frame: &Frame,
        room: TargetGrid<'a>,
        from: Address,
    ) -> Result<()> {
        for chunk in room.pieces(frame.column_bytes(), settings::get().chunk()) {
            self.chunks.push(from.comm.start_receive(chunk, from.peer, from.tag)?);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<Progress> {
        while let Some(last) = self.chunks.last_mut() {
            if !last.test()? {
                return Ok(Progress::Idle);
            }
            self.chunks.pop();
        }
        self.head.as_mut().map_or(Ok(true), Request::test).map(Progress::done_if)
    }
}
