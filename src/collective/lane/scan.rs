//! Scans, of one segment at a time.

use super::reduce::Work;
use super::step::Step;
use super::tree::distances;
use crate::error::Result;
use crate::memory::{Source, Target};

impl Work<'_> {
    /// For an array with a segment for each rank or more: once the chain is full, all ranks work at
    /// once, and each sends the array only once.
    pub fn scan_along_chain(
        &self,
        input: Source,
        output: Target,
        spares: [Target; 2],
        exclusive: bool,
    ) -> Result<()> {
        let (rank, is_last) = (self.round.rank(), self.round.rank() + 1 == self.round.size());
        let mut onward = input;
        if rank > 0 && exclusive {
            let lower = if input.is(output) { spares[0] } else { output };
            self.take(rank - 1, lower)?;
            if !is_last {
                self.reducer.apply(lower.as_source(), input, spares[1])?;
            }
            output.copy_from(lower.as_source());
            onward = spares[1].as_source();
        } else if rank > 0 {
            self.merge_apart(rank - 1, input, output)?;
            onward = output.as_source();
        } else if !exclusive {
            output.copy_from(input);
        }
        if is_last { Ok(()) } else { self.give(rank + 1, onward) }
    }

    /// An exclusive scan shifts the inputs up by one rank, and leaves out rank 0.
    #[inline(always)]
    pub fn scan<'a>(
        &self,
        input: Source<'a>,
        output: Target<'a>,
        spares: [Target<'a>; 2],
        exclusive: bool,
    ) -> Result<()> {
        let (rank, size, first) = (self.round.rank(), self.round.size(), usize::from(exclusive));
        let mut own = input;
        // Never the buffer that is being sent, and the output when nothing comes after.
        let room_beside = |own: Source, is_last: bool, is_sent: bool| match is_last
            && !(is_sent && own.is(output))
        {
            true => output,
            false => spares[usize::from(own.is(spares[0]))],
        };
        if exclusive {
            let (mut step, room) =
                (Step::new(self.round), room_beside(own, rank == 1, rank + 1 < size));
            if rank + 1 < size {
                step.send(rank + 1, input)?;
            }
            if rank == 0 {
                return step.finish();
            }
            step.receive(rank - 1, room);
            step.finish()?;
            own = room.as_source();
        }
        for distance in distances(size - first) {
            let giving = (rank + distance < size).then_some((rank + distance, own));
            if rank - first >= distance {
                let room = room_beside(own, rank - first < 2 * distance, giving.is_some());
                self.merge(rank - distance, own, room, giving)?;
                own = room.as_source();
            } else if let Some((to, data)) = giving {
                self.give(to, data)?;
            }
        }
        output.copy_from(own);
        Ok(())
    }
}
