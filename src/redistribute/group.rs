//! The ranks that redistribute together, and how they agree that a step has failed.

use std::cell::OnceCell;

use bytemuck::Pod;

use super::Threads;
use super::shares::Shares;
use crate::collective::{self, Reducer};
use crate::comm::Comm;
use crate::element::{Element, Kind, Op};
use crate::error::{Error, Result, Status};
use crate::memory::records::{Buffer, Records, Slots};
use crate::memory::{Source, Target};

/// The ways in which one rank can fail alone.
const LOCAL_FAULTS: [Status; 3] = [Status::Argument, Status::Memory, Status::Refused];

/// All methods but `new`, `rank` and `size` are collective.
pub struct Group<'a> {
    /// `None` for a group of one, which never communicates.
    comm: Option<&'a Comm>,
    pub(super) threads: Threads<'a>,
}

impl<'a> Group<'a> {
    /// The ranks of `comm`, or without it this process alone.
    pub fn new(comm: Option<&'a Comm>, threads: Threads<'a>) -> Result<Self> {
        if let Some(comm) = comm {
            comm.check_intra("a partition, sort or scatter")?;
        }
        Ok(Self { comm: comm.filter(|comm| comm.size() > 1), threads })
    }

    /// Starts an operation. It fails everywhere if any rank's `arguments` are bad, or if the ranks
    /// differ in `signature`.
    pub fn begin<T>(&self, signature: u64, arguments: Result<T>) -> Result<T> {
        let own = [self.vote(&arguments), signature, !signature];
        let most = self.reduce(&own, Op::Max)?;
        let arguments = self.settle(arguments, most[0])?;
        if most[1] != !most[2] {
            bail!(Mismatch, "the ranks differ in the call, its element type, order or splitter");
        }
        Ok(arguments)
    }

    /// Gives every rank the error of the lowest rank that has one.
    pub(super) fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let votes = self.reduce(&[self.vote(&result)], Op::Max)?;
        self.settle(result, votes[0])
    }

    fn vote<T>(&self, result: &Result<T>) -> u64 {
        if result.is_ok() { 0 } else { (self.size() - self.rank()) as u64 }
    }

    fn settle<T>(&self, result: Result<T>, highest_vote: u64) -> Result<T> {
        if highest_vote == 0 {
            return result;
        }
        let culprit = self.size() - highest_vote as usize;
        let mut report = Vec::new();
        if let Some(error) = result.err().filter(|_| culprit == self.rank()) {
            let fault = LOCAL_FAULTS.iter().position(|&status| status == error.status());
            report.push(fault.unwrap_or(0) as u8);
            report.extend(format!("rank {culprit}: {error}").bytes());
        }
        let shared = self.all_gather_records(Records::of(&report))?;
        let report: Vec<u8> = shared.records().values().collect();
        Err(Error::new(LOCAL_FAULTS[usize::from(report[0])], String::from_utf8_lossy(&report[1..])))
    }

    pub fn rank(&self) -> usize {
        self.comm.map_or(0, Comm::rank)
    }

    pub(super) fn size(&self) -> usize {
        self.comm.map_or(1, Comm::size)
    }

    /// Says how much all ranks hold together, so that a large job gets the lane at once.
    pub(super) fn expect(&self, records: usize, size: usize) -> Result<()> {
        self.comm.map_or(Ok(()), |comm| comm.expect_bytes(records.saturating_mul(size)))
    }

    /// For each of `counts`, those of all ranks.
    pub(super) fn shares<const N: usize>(&self, counts: [usize; N]) -> Result<[Shares; N]> {
        let all = self.all_gather(counts)?;
        Ok(std::array::from_fn(|which| Shares::of_counts(all.iter().map(|counts| counts[which]))))
    }

    pub(super) fn sum(&self, counts: &[usize]) -> Result<Vec<usize>> {
        self.reduce(counts, Op::Sum)
    }

    /// `T` is an unsigned integer.
    fn reduce<T: Pod>(&self, own: &[T], op: Op) -> Result<Vec<T>> {
        let mut all = own.to_vec();
        if let Some(comm) = self.comm {
            let reducer = Reducer::builtin(Element::new(Kind::Unsigned, size_of::<T>()), op)?;
            collective::all_reduce(comm, Source::of(own), Target::of(&mut all), &reducer)?;
        }
        Ok(all)
    }

    pub(super) fn all_gather<T: Pod>(&self, own: T) -> Result<Vec<T>> {
        let mut all = vec![own; self.size()];
        if let Some(comm) = self.comm {
            collective::all_gather(comm, Source::of(&[own]), Target::of(&mut all), Element::BYTE)?;
        }
        Ok(all)
    }

    pub(super) fn all_to_all(&self, outgoing: Vec<usize>) -> Result<Vec<usize>> {
        let mut incoming = outgoing.clone();
        if let Some(comm) = self.comm {
            let (from, to) = (Source::of(&outgoing), Target::of(&mut incoming));
            collective::all_to_all(comm, from, to, Element::BYTE)?;
        }
        Ok(incoming)
    }

    /// All ranks' records in rank order. Their numbers may differ.
    pub(super) fn all_gather_records(&self, own: Records) -> Result<Buffer> {
        let Some(comm) = self.comm else {
            return Buffer::new(own.len(), own.size()).inspect(|all| all.slots().copy_from(own));
        };
        let all = OnceCell::new();
        collective::all_gather_any(comm, own.source(), Element::BYTE, &mut |sizes| {
            let buffer = Buffer::new(sizes.iter().sum::<usize>() / own.size(), own.size())?;
            let mut rest = all.get_or_init(|| buffer).slots().target();
            Ok(sizes.iter().map(|&size| rest.split_off(size)).collect())
        })?;
        Ok(all.into_inner().expect("a gather asks for its room"))
    }

    /// One block each way for each rank. The rank's own must be empty.
    pub(super) fn exchange<'b>(
        &self,
        outgoing: impl Iterator<Item = Records<'b>>,
        incoming: impl Iterator<Item = Slots<'b>>,
    ) -> Result<()> {
        let Some(comm) = self.comm else {
            return Ok(());
        };
        let outgoing: Vec<Source> = outgoing.map(Records::source).collect();
        let incoming: Vec<Target> = incoming.map(Slots::target).collect();
        collective::all_to_all_v(comm, &outgoing, &incoming, Element::BYTE)
    }
}
