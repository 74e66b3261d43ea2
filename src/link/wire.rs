//! Frames as MPI messages: a head, which carries a small payload, and else the payload in chunks
//! on the same tag.

use bytemuck::{Pod, Zeroable};

use super::{Envelope, Frame, Progress, Whole};
use crate::error::Result;
use crate::memory::{Source, SourceGrid, Target, TargetGrid};
use crate::mpi::{Communicator, Request};
use crate::settings;

pub const LONGEST_HEAD: usize = 4000;

/// The low bits of a head's flags are its length, which is quicker to read than MPI's count.
const LENGTH: u16 = (1 << 12) - 1;
const JOINED: u16 = 1 << 12;
const HAS_SIZES: u16 = 1 << 13;
/// In each head, so that a stray message on a lent tag is not taken for a frame.
const MARK: u16 = u16::from_ne_bytes([0x77, 0xfe]);
/// A word starts with this plus its size, and then the low byte of its label.
const WORD: u8 = 0xb0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Start {
    mark: u16,
    flags: u16,
    number: u32,
    label: u64,
}

/// The bytes, rows and columns, where the length of the head does not tell them.
type Sizes = [u64; 3];

/// Whether a head of `head` bytes may carry the payload. It must not push one over a limit up to
/// which MPI sends at once: Open MPI has one at 256 bytes, and the others are past `LONGEST_HEAD`.
#[inline(always)]
fn joins(head: usize, payload: usize, longest: usize) -> bool {
    const INLINE: usize = 256;
    head + payload <= longest && (payload > INLINE || head + payload <= INLINE)
}

/// Writes the head into `buffer`. Returns its length, and whether it carries the payload.
#[inline(always)]
pub fn encode(envelope: &Envelope, data: SourceGrid, mut buffer: Target) -> (usize, bool) {
    let Envelope { number, label, bytes, dims } = *envelope;
    let (longest, sizes) = (buffer.len(), [bytes as u64, dims[0], dims[1]]);
    let has_sizes = dims != [0; 2] || !joins(size_of::<Start>(), bytes, longest);
    let len = size_of::<Start>() + if has_sizes { size_of::<Sizes>() } else { 0 };
    let joined = joins(len, bytes, longest);
    let flags = if joined { JOINED } else { 0 }
        | if has_sizes { HAS_SIZES } else { 0 }
        | (len + if joined { bytes } else { 0 }) as u16;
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

/// A scalar of up to 8 bytes in a message of 10, which is as quick in MPI as the bare scalar. It
/// has no number, so it is only for a sender whose frames all go by MPI.
#[inline(always)]
pub fn encode_word(frame: &Frame, value: Source) -> [u8; 10] {
    let mut word = [0; 10];
    (word[0], word[1]) = (WORD + value.len() as u8, frame.envelope(0).label as u8);
    Target::of(&mut word[2..2 + value.len()]).copy_from(value);
    word
}

/// The label and the value, if `message` starts with a word.
#[inline(always)]
pub fn decode_word(message: &[u8]) -> Option<(u64, Source<'_>)> {
    let [first, label, value @ ..] = message.first_chunk::<10>()?;
    let value = value.get(..usize::from(first.wrapping_sub(WORD)))?;
    Some((u64::from(*label) | (value.len() as u64) << 8, Source::of(value)))
}

#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// `None` for a word, which is always the next frame.
    pub number: Option<u32>,
    pub frame: Frame,
    /// Where the payload starts in the head, if it is there.
    pub joined_at: Option<usize>,
}

/// The start of a head, and all that follows it there. `message` may go on with stale bytes.
#[inline(always)]
fn open(message: &[u8]) -> Option<(Start, &[u8])> {
    let start: Start = bytemuck::pod_read_unaligned(message.get(..size_of::<Start>())?);
    let rest = message.get(size_of::<Start>()..usize::from(start.flags & LENGTH))?;
    (start.mark == MARK).then_some((start, rest))
}

/// The short way for a small frame; `decode` knows all heads.
#[inline(always)]
pub fn decode_whole(message: &[u8]) -> Option<Whole<'_>> {
    let (Start { number, label, .. }, payload) =
        open(message).filter(|(start, _)| start.flags & !LENGTH == JOINED)?;
    Some(Whole {
        envelope: Envelope { number, label, bytes: payload.len(), dims: [0; 2] },
        payload: Source::of(payload),
    })
}

/// `None` if `message` does not start with the head of a frame.
pub fn decode(message: &[u8]) -> Option<Head> {
    if let Some((label, value)) = decode_word(message) {
        let frame = Frame::of(&Envelope { number: 0, label, bytes: value.len(), dims: [0; 2] })?;
        return Some(Head { number: None, frame, joined_at: Some(2) });
    }
    let (Start { number, flags, label, .. }, mut rest) = open(message)?;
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
    let joined_at = (flags & JOINED != 0).then_some(usize::from(flags & LENGTH) - rest.len());
    let whole = rest.len() == if joined_at.is_some() { sizes[0] as usize } else { 0 };
    whole.then_some(Head { number: Some(number), frame, joined_at })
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
pub struct Requests<'a>(Vec<Request<'a>>);

impl<'a> Requests<'a> {
    pub fn of(head: Request<'a>) -> Self {
        Self(vec![head])
    }

    pub fn send_payload(&mut self, frame: Frame, data: SourceGrid<'a>, to: Address) -> Result<()> {
        for chunk in data.pieces(frame.column_bytes(), settings::get().chunk()) {
            self.0.push(to.comm.start_send(chunk, to.peer, to.tag)?);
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
            self.0.push(from.comm.start_receive(chunk, from.peer, from.tag)?);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<Progress> {
        while let Some(last) = self.0.last_mut() {
            if !last.test()? {
                return Ok(Progress::Idle);
            }
            self.0.pop();
        }
        Ok(Progress::Done)
    }
}
