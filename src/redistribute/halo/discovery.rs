//! The collective that turns lists of global indices into what each pair of ranks exchanges.

use bytemuck::{Pod, Zeroable};

use super::directory::{Answer, ByRank, Directory, Fault, Homes, Run};
use crate::collective::{self, Reducer};
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::Arena;
use crate::memory::indexed::Selection;
use crate::memory::{Source, Target};
use crate::redistribute::sparse;

/// By ascending peer. Both ranks of a pair list the shared values in the same order.
pub struct Neighbours {
    /// The owned values that each peer has ghosts of.
    pub of_owned: Vec<(usize, Selection)>,
    /// The ghosts that each peer owns.
    pub of_ghosts: Vec<(usize, Selection)>,
}

pub fn discover(comm: &Comm, owned: &[i64], ghosts: &[i64]) -> Result<Neighbours> {
    let mut by_owner = ByRank::<Answer>::new();
    for answer in ask_homes(comm, owned, ghosts)?.into_values().flatten() {
        by_owner.entry(answer.owner).or_default().push(answer);
    }
    for answers in by_owner.values_mut() {
        answers.sort_unstable_by_key(|answer| answer.ghost_position);
    }
    let by_asker = deliver(comm, &by_owner)?;
    let select = |answers: ByRank<Answer>, positions: fn(&Answer) -> _| {
        let each = answers.into_iter();
        each.map(|(peer, answers)| (peer, Selection::new(answers.iter().map(positions)))).collect()
    };
    Ok(Neighbours {
        of_owned: select(by_asker, Answer::owned_positions),
        of_ghosts: select(by_owner, Answer::ghost_positions),
    })
}

fn ask_homes(comm: &Comm, owned: &[i64], ghosts: &[i64]) -> Result<ByRank<Answer>> {
    let (own, mut in_all) = ([owned.len() as u64], [0]);
    let sum = Reducer::builtin(Element::U64, Op::Sum)?;
    collective::all_reduce(comm, Source::of(&own), Target::of(&mut in_all), &sum)?;
    let homes = Homes::new(in_all[0], comm.size());

    let directory = Directory::new(deliver(comm, &homes.runs(owned))?);
    let questions: ByRank<Run> = deliver(comm, &homes.runs(ghosts))?;
    let answers = directory.and_then(|directory| {
        let answer = |(asker, runs): (_, Vec<_>)| Ok((asker, directory.answer(asker, &runs)?));
        questions.into_iter().map(answer).collect::<std::result::Result<ByRank<Answer>, Fault>>()
    });
    agree(comm, answers.as_ref().err().copied())?;
    deliver(comm, &answers.expect("the ranks have agreed that there is no fault"))
}

/// Fails on all ranks, with the fault of the lowest one that has found any.
fn agree(comm: &Comm, found: Option<Fault>) -> Result<()> {
    let keep_first = |lower: Source, upper: Target| {
        if lower.read::<Fault>() != Fault::zeroed() {
            upper.copy_from(lower);
        }
    };
    let (own, mut first) = ([found.unwrap_or(Fault::zeroed())], [Fault::zeroed()]);
    let reducer = Reducer::callback(Element::opaque(size_of::<Fault>()), &keep_first);
    collective::all_reduce(comm, Source::of(&own), Target::of(&mut first), &reducer)?;
    first[0].error().map_or(Ok(()), Err)
}

/// A sparse exchange of lists.
fn deliver<T: Pod>(comm: &Comm, lists: &ByRank<T>) -> Result<ByRank<T>> {
    let messages = Vec::from_iter(lists.iter().map(|(&to, list)| (to, Source::of(list))));
    let element = Element::opaque(size_of::<T>());
    let rooms = Arena::default();
    let mut arrived = Vec::new();
    sparse::exchange(comm, &messages, element, |from, count| {
        let room = rooms.allocate(count * element.size)?;
        arrived.push((from, count, room));
        Ok(room)
    })?;
    let copy = |(from, count, room): (_, _, Target)| {
        let mut list = vec![T::zeroed(); count];
        Target::of(&mut list).copy_from(room.as_source());
        (from, list)
    };
    Ok(arrived.into_iter().map(copy).collect())
}
