//! The ranks that redistribute together, and how they agree that a step has failed.

use std::cell::OnceCell;

use bytemuck::Pod;

use super::Threads;
use super::shares::{Few, Shares};
use crate::collective::{self, Reducer};
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::{Error, Result, Status};
use crate::memory::records::{Buffer, Records, Slots};
use crate::memory::{Source, Target};

/// The ways in which one rank can fail alone.
const LOCAL_FAULTS: [Status; 3] = [Status::Argument, Status::Memory, Status::Refused];

/// Stands for the signature of a rank that cannot begin.
const FAILED: usize = usize::MAX;

/// All methods but `new`, `rank` and `size` are collective. An operation starts with one call of
/// `begin` or `shares`.
pub struct Group<'a> {
    /// `None` for a group of one, which never communicates.
    comm: Option<&'a Comm>,
    pub(super) threads: Threads<'a>,
    /// What must be the same on all ranks.
    signature: usize,
}

impl<'a> Group<'a> {
    /// The ranks of `comm`, or without it this process alone.
    pub fn new(comm: Option<&'a Comm>, threads: Threads<'a>, signature: usize) -> Result<Self> {
        if let Some(comm) = comm {
            comm.check_intra("a partition, sort or scatter")?;
        }
        Ok(Self { comm: comm.filter(|comm| comm.size() > 1), threads, signature })
    }

    /// Gives all ranks' `numbers`. It fails everywhere if any rank's `arguments` are bad, or if the
    /// ranks differ in their signatures.
    pub fn begin<T>(
        &self,
        arguments: Result<T>,
        numbers: [usize; 3],
    ) -> Result<(T, Few<[usize; 3]>)> {
        let [a, b, c] = numbers;
        let all =
            self.all_gather([if arguments.is_ok() { self.signature } else { FAILED }, a, b, c])?;
        let arguments = self.settle(arguments, all.iter().position(|row| row[0] == FAILED))?;
        if all.iter().any(|row| row[0] != self.signature) {
            bail!(Mismatch, "the ranks differ in the call, its element type, order or splitter");
        }
        Ok((arguments, all.iter().map(|&[_, numbers @ ..]| numbers).collect()))
    }

    /// Gives every rank the error of the lowest rank that has one.
    pub(super) fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let vote = if result.is_ok() { 0 } else { self.size() - self.rank() };
        let highest = self.reduce(&[vote], Op::Max)?[0];
        self.settle(result, (highest > 0).then(|| self.size() - highest))
    }

    fn settle<T>(&self, result: Result<T>, culprit: Option<usize>) -> Result<T> {
        let Some(culprit) = culprit else { return result };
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

    /// Begins, and gives for each of up to three `counts` those of all ranks.
    pub(super) fn shares<const N: usize>(&self, counts: [usize; N]) -> Result<[Shares; N]> {
        let (_, all) =
            self.begin(Ok(()), std::array::from_fn(|at| *counts.get(at).unwrap_or(&0)))?;
        Ok(std::array::from_fn(|which| Shares::of_counts(all.iter().map(|counts| counts[which]))))
    }

    pub(super) fn sum(&self, counts: &[usize]) -> Result<Few<usize>> {
        self.reduce(counts, Op::Sum)
    }

    fn reduce(&self, own: &[usize], op: Op) -> Result<Few<usize>> {
        let mut all = Few::from_slice(own);
        if let Some(comm) = self.comm {
            let reducer = Reducer::builtin(Element::U64, op)?;
            collective::all_reduce(comm, Source::of(own), Target::of(&mut all), &reducer)?;
        }
        Ok(all)
    }

    fn all_gather<T: Pod>(&self, own: T) -> Result<Few<T>> {
        let mut all = Few::from_elem(own, self.size());
        if let Some(comm) = self.comm {
            collective::all_gather(comm, Source::of(&[own]), Target::of(&mut all), Element::BYTE)?;
        }
        Ok(all)
    }

    pub(super) fn all_to_all(&self, outgoing: &[usize]) -> Result<Few<usize>> {
        let mut incoming = Few::from_slice(outgoing);
        if let Some(comm) = self.comm {
            let (from, to) = (Source::of(outgoing), Target::of(&mut incoming));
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
        collective::all_gather_any(comm, own.source(), Element::BYTE, &mut |sizes, rooms| {
            let buffer = Buffer::new(sizes.iter().sum::<usize>() / own.size(), own.size())?;
            let mut rest = all.get_or_init(|| buffer).slots().target();
            rooms.extend(sizes.iter().map(|&size| rest.split_off(size)));
            Ok(())
        })?;
        Ok(all.into_inner().expect("a gather asks for its room"))
    }

    /// One block each way for each rank. In a group of one it must be empty.
    pub(super) fn exchange<'b>(
        &self,
        outgoing: impl Iterator<Item = Records<'b>>,
        incoming: impl Iterator<Item = Slots<'b>>,
    ) -> Result<()> {
        let Some(comm) = self.comm else {
            return Ok(());
        };
        let outgoing: Few<Source> = outgoing.map(Records::source).collect();
        let incoming: Few<Target> = incoming.map(Slots::target).collect();
        collective::all_to_all_v(comm, &outgoing, &incoming, Element::BYTE)
    }
}
