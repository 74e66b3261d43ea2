//! Partitions, sorts and scatters.

use std::ffi::c_void;
use std::ptr::null;

use super::lent::{self, Loop, ferry_order, ferry_threads};
use super::types::{ferry_sink, ferry_type, ferry_view};
use super::{cast, ferry_comm, ferry_status, guard};
use crate::element::Element;
use crate::error::Result;
use crate::memory::records::{Records, Slots};
use crate::memory::{self, Target};
use crate::record::{self, Operation};
use crate::redistribute::{Group, Lender, Output, Threads, partition, scatter, sort};

/// Gives each rank an equal part of the total weight, keeping the global order. Collective.
///
/// `weights` has `count` entries, none negative; null means 1 each. If all are 0, rank 0 gets
/// everything.
///
/// For this call and the six after it: inputs are only read. `sink` is asked once for the output,
/// a sequence that the caller owns and that overlaps no input. Any rank's fault is the same error
/// on all. A null `comm` means this process alone, and null `threads` the calling thread alone.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_partition_by_weight(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    weights: *const i64,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call =
        Call { comm, input, count, r#type, sink, threads, order: null(), kind: Kind::ByWeight };
    // SAFETY: the caller's contract.
    unsafe {
        call.run(
            |_| (!weights.is_null()).then(|| numbers(weights, count, "the weights")).transpose(),
            partition::by_weight,
        )
    }
}

/// Gives this rank `wanted` records, keeping the global order. Collective.
///
/// A record is as many elements as the total `count` over the total `wanted`, which must divide.
/// If either total is 0, the output is the input.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_partition_by_count(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    wanted: i64,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call =
        Call { comm, input, count, r#type, sink, threads, order: null(), kind: Kind::ByCount };
    // SAFETY: the caller's contract.
    unsafe { call.run(|_| cast::count(wanted, "the wanted count"), partition::by_count) }
}

/// Sends each record to the last rank whose `splitter` is not above it, or else to rank 0.
/// Collective.
///
/// Each rank's input is sorted. The output is one run from each rank, not merged. `order` is as in
/// `ferry_sort`, but the two zeros are equal.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_partition_by_splitter(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    order: *const ferry_order,
    splitter: *const c_void,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call = Call { comm, input, count, r#type, sink, threads, order, kind: Kind::BySplitter };
    // SAFETY: the caller's contract.
    unsafe {
        call.run(
            |element| {
                Ok((
                    lent::order(order.as_ref(), element)?,
                    records(splitter, 1, element, "the splitter")?,
                ))
            },
            |group, input, (order, splitter), output| {
                partition::by_splitter(group, input, &*order, splitter, output)
            },
        )
    }
}

/// Sorts all ranks' records. Rank `r` of `p` gets positions `N*r/p` up to `N*(r+1)/p`. Collective.
///
/// A null `order` is that of integers, `float` or `double`, with -0 before +0 and NaNs last. Equal
/// keys have no set order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_sort(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    order: *const ferry_order,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call = Call { comm, input, count, r#type, sink, threads, order, kind: Kind::Sort };
    // SAFETY: the caller's contract.
    unsafe {
        call.run(
            |element| lent::order(order.as_ref(), element),
            |group, input, order, output| sort::records(group, input, &*order, output),
        )
    }
}

/// Outputs, as `int64_t`, the old global position of each key that a sort would give this rank.
/// Collective.
///
/// If all ranks pass a `splitter`, the keys divide as in `ferry_partition_by_splitter`; if all pass
/// null, evenly.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_sort_index(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    order: *const ferry_order,
    splitter: *const c_void,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let kind = if splitter.is_null() { Kind::EvenIndex } else { Kind::SplitIndex };
    let call = Call { comm, input, count, r#type, sink, threads, order, kind };
    // SAFETY: the caller's contract.
    unsafe {
        call.run(
            |element| {
                let splitter =
                    (!splitter.is_null()).then(|| records(splitter, 1, element, "the splitter"));
                Ok((lent::order(order.as_ref(), element)?, splitter.transpose()?))
            },
            |group, keys, (order, splitter), output| {
                sort::index(group, keys, &*order, splitter, output)
            },
        )
    }
}

/// Makes output record `i` the input record at global position `index[i]`. Collective.
///
/// Over all ranks, the index must be a permutation. A record is as many elements as the total
/// `count` over the total `index_count`. If either total is 0, the output is the input.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter_forward(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    index: *const i64,
    index_count: i64,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call =
        Call { comm, input, count, r#type, sink, threads, order: null(), kind: Kind::Forward };
    // SAFETY: the caller's contract.
    unsafe { call.run(|_| numbers(index, index_count, "the index"), scatter::forward) }
}

/// Undoes `ferry_scatter_forward`. The input and the index may be divided differently. Collective.
///
/// This rank gets `wanted` records if those add up to all records, and `wanted / k` if they add up
/// to `k` times as many. Otherwise, as when all pass 0, the parts are even.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter_reverse(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    index: *const i64,
    index_count: i64,
    wanted: i64,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
) -> ferry_status {
    let call =
        Call { comm, input, count, r#type, sink, threads, order: null(), kind: Kind::Reverse };
    // SAFETY: the caller's contract.
    unsafe {
        call.run(
            |_| numbers(index, index_count, "the index"),
            |group, input, index, output| scatter::reverse(group, input, index, wanted, output),
        )
    }
}

#[derive(Clone, Copy)]
enum Kind {
    ByWeight,
    ByCount,
    BySplitter,
    Sort,
    EvenIndex,
    SplitIndex,
    Forward,
    Reverse,
}

impl Kind {
    fn operation(self) -> Operation {
        match self {
            Self::ByWeight | Self::ByCount | Self::BySplitter => Operation::Partition,
            Self::Sort => Operation::Sort,
            Self::EvenIndex | Self::SplitIndex => Operation::SortIndex,
            Self::Forward => Operation::ScatterForward,
            Self::Reverse => Operation::ScatterReverse,
        }
    }
}

/// The arguments that all seven calls treat alike.
struct Call {
    kind: Kind,
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    r#type: ferry_type,
    order: *const ferry_order,
    sink: *const ferry_sink,
    threads: *const ferry_threads,
}

impl Call {
    /// `convert` checks the other arguments. A rank with a bad one still meets the others, so that
    /// none is left waiting.
    ///
    /// # Safety
    /// The caller's contract.
    unsafe fn run<'a, Extra>(
        self,
        convert: impl FnOnce(Element) -> Result<Extra>,
        operate: impl FnOnce(&Group, Records<'a>, Extra, Output) -> Result<()>,
    ) -> ferry_status {
        // SAFETY: see above.
        guard(|| unsafe {
            let comm = (!self.comm.is_null()).then(|| cast::handle(self.comm)).transpose()?;
            let _call = record::Call::begin(self.kind.operation());
            let lent = self.threads.as_ref().map(|threads| Loop::new(threads));
            let threads = Threads(lent.as_ref().map(|lent| lent as &dyn Lender));

            let element = self.r#type.element();
            let signature = element.as_ref().map_or(0, |&element| self.signature(element));
            let arguments = element.and_then(|element| {
                let input = records(self.input, self.count, element, "the input")?;
                Ok((element, input, cast::reference(self.sink, "the sink")?, convert(element)?))
            });
            let group = Group::new(comm, threads, signature)?;
            let Ok((element, input, sink, extra)) = arguments else {
                return group.begin(arguments, [0; 3]).map(drop);
            };
            let is_index = matches!(self.kind, Kind::EvenIndex | Kind::SplitIndex);
            let element = if is_index { Element::I64 } else { element };
            operate(&group, input, extra, &|count| room(sink, group.rank(), count, element, input))
        })
    }

    /// What must be the same on all ranks.
    ///
    /// # Safety
    /// The order is null or live.
    unsafe fn signature(&self, element: Element) -> usize {
        // SAFETY: see above.
        let order = unsafe { self.order.as_ref() }.map_or(0, |order| order.alignment as u8 | 0x80);
        let kinds = u32::from_le_bytes([self.kind as u8, element.kind as u8, order, 0]);
        element.size << 24 | kinds as usize
    }
}

/// # Safety
/// `data` is null or valid for `count` elements.
unsafe fn records<'a>(
    data: *const c_void,
    count: i64,
    element: Element,
    name: &str,
) -> Result<Records<'a>> {
    let count = usize::try_from(count)
        .map_err(|_| error!(Argument, "the count of {name} is negative: {count}"))?;
    // SAFETY: see above.
    Ok(Records::new(unsafe { cast::bytes(data, count, element, name) }?, element.size))
}

/// # Safety
/// As for `records`.
unsafe fn numbers<'a>(data: *const i64, count: i64, name: &str) -> Result<Records<'a>> {
    // SAFETY: see above.
    unsafe { records(data.cast(), count, Element::I64, name) }
}

/// # Safety
/// The sink is live, and gives memory that stays valid until the call returns.
unsafe fn room<'a>(
    sink: &ferry_sink,
    rank: usize,
    count: usize,
    element: Element,
    input: Records,
) -> Result<Slots<'a>> {
    let mut view = ferry_view::unplaced_sequence(ferry_type::of(element), count as i64);
    // SAFETY: see above.
    let target: Target = unsafe {
        sink.ask(rank, &mut view)?;
        cast::bytes(view.data, count, element, "the sink's memory")?
    };
    if target.overlaps(input.source()) {
        bail!(Argument, "the sink's memory overlaps the input");
    }
    memory::prepare(target);
    Ok(Slots::new(target, element.size))
}
