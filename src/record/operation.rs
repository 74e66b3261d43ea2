//! The kinds of call that are counted apart.

use std::ffi::CStr;

macro_rules! operations {
    ($($variant:ident = $name:literal,)*) => {
        /// A kind of call. The forms of one collective, such as `gather_v`, count as one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($variant,)*
        }

        impl Operation {
            /// Every operation, each at the index of its discriminant.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The name, for C callers.
            pub const fn c_name(self) -> &'static CStr {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

operations! {
    Send = c"send",
    Receive = c"receive",
    Peek = c"peek",
    Share = c"share",
    Distribute = c"distribute",
    Collect = c"collect",
    CheckDrained = c"check_drained",
    Barrier = c"barrier",
    Broadcast = c"broadcast",
    Reduce = c"reduce",
    AllReduce = c"all_reduce",
    Scan = c"scan",
    ExclusiveScan = c"exclusive_scan",
    Gather = c"gather",
    Scatter = c"scatter",
    AllGather = c"all_gather",
    AllToAll = c"all_to_all",
    SetUp = c"set_up",
    PlainSend = c"plain_send",
    PlainReceive = c"plain_receive",
    SendReceive = c"send_receive",
    Probe = c"probe",
    StartSend = c"start_send",
    StartReceive = c"start_receive",
    StartCollective = c"start_collective",
    Wait = c"wait",
    Test = c"test",
    Partition = c"partition",
    Sort = c"sort",
    SortIndex = c"sort_index",
    ScatterForward = c"scatter_forward",
    ScatterReverse = c"scatter_reverse",
    SparseExchange = c"sparse_exchange",
    HaloPlan = c"halo_plan",
    HaloBegin = c"halo_begin",
    HaloEnd = c"halo_end",
}

impl Operation {
    /// The name in the statistics and in the trace.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().expect("names are ASCII")
    }
}
