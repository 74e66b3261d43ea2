//! MPI's C types and constants, and the macro that imports its functions.

use std::ffi::{c_int, c_void};

#[cfg(not(feature = "mpi"))]
pub use super::solo::types::*;
#[cfg(feature = "mpi")]
pub use mpi_sys::{
    MPI_Aint, MPI_Comm, MPI_Count, MPI_Datatype, MPI_Group, MPI_Info, MPI_Message, MPI_Op,
    MPI_Request, MPI_Status,
};

/// Imports MPI functions as `C-unwind`, since a host's error handler may throw through them.
/// Without MPI they fail: one process has no use for them.
macro_rules! mpi_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?);)*) => {
        #[cfg(feature = "mpi")]

        unsafe extern "C-unwind" {
            $(pub(super) fn $name($($argument: $type),*) -> std::ffi::c_int;)*
        }
        $(
            #[cfg(not(feature = "mpi"))]
            #[allow(non_snake_case, clippy::too_many_arguments)]
            pub(super) unsafe fn $name($(_: $type),*) -> std::ffi::c_int {
                1
            }
        )*
    };
}

/// `name: type = the symbol in mpi-sys or constants.c, else the value without MPI`.
macro_rules! constants {
    ($($name:ident: $type:ty = $symbol:ident else $solo:expr;)*) => {$(
        #[inline]
        pub fn $name() -> $type {
            #[cfg(feature = "mpi")]
            {
                #[allow(improper_ctypes)]
                unsafe extern "C" {
                    static $symbol: $type;
                }
                // SAFETY: a constant of this type in C.
                unsafe { $symbol }
            }
            #[cfg(not(feature = "mpi"))]
            $solo
        }
    )*};
}

constants! {
    family: u32 = GLUE_FAMILY else 0;
    comm_null: MPI_Comm = RSMPI_COMM_NULL else MPI_Comm(0);
    comm_world: MPI_Comm = RSMPI_COMM_WORLD else MPI_Comm(1);
    comm_self: MPI_Comm = RSMPI_COMM_SELF else MPI_Comm(2);
    comm_type_shared: c_int = RSMPI_COMM_TYPE_SHARED else 1;
    info_null: MPI_Info = RSMPI_INFO_NULL else MPI_Info(0);
    group_null: MPI_Group = RSMPI_GROUP_NULL else MPI_Group(0);
    request_null: MPI_Request = RSMPI_REQUEST_NULL else MPI_Request(0);
    message_null: MPI_Message = RSMPI_MESSAGE_NULL else MPI_Message(0);
    status_ignore: *mut MPI_Status = RSMPI_STATUS_IGNORE else std::ptr::null_mut();
    statuses_ignore: *mut MPI_Status = RSMPI_STATUSES_IGNORE else std::ptr::null_mut();
    in_place: *mut c_void = GLUE_IN_PLACE else std::ptr::null_mut();
    any_source: c_int = RSMPI_ANY_SOURCE else -1;
    any_tag: c_int = RSMPI_ANY_TAG else -1;
    proc_null: c_int = RSMPI_PROC_NULL else -2;
    root: c_int = GLUE_ROOT else -3;
    undefined: c_int = RSMPI_UNDEFINED else -4;
    thread_multiple: c_int = RSMPI_THREAD_MULTIPLE else 3;
    tag_ub: c_int = GLUE_TAG_UB else 0;
    max_error_string: c_int = GLUE_MAX_ERROR_STRING else 1;
    datatype_null: MPI_Datatype = RSMPI_DATATYPE_NULL else MPI_Datatype(0);
    byte: MPI_Datatype = GLUE_BYTE else MPI_Datatype(1);
    combiner_named: c_int = GLUE_COMBINER_NAMED else 0;
    combiner_dup: c_int = GLUE_COMBINER_DUP else 1;
    combiner_contiguous: c_int = GLUE_COMBINER_CONTIGUOUS else 2;
    combiner_resized: c_int = GLUE_COMBINER_RESIZED else 3;
    combiner_struct: c_int = GLUE_COMBINER_STRUCT else 4;
    op_null: MPI_Op = GLUE_OP_NULL else MPI_Op(0);
    sum: MPI_Op = RSMPI_SUM else MPI_Op(1);
    prod: MPI_Op = RSMPI_PROD else MPI_Op(2);
    min: MPI_Op = RSMPI_MIN else MPI_Op(3);
    max: MPI_Op = RSMPI_MAX else MPI_Op(4);
    land: MPI_Op = RSMPI_LAND else MPI_Op(5);
    lor: MPI_Op = RSMPI_LOR else MPI_Op(6);
    lxor: MPI_Op = RSMPI_LXOR else MPI_Op(7);
    band: MPI_Op = RSMPI_BAND else MPI_Op(8);
    bor: MPI_Op = RSMPI_BOR else MPI_Op(9);
    bxor: MPI_Op = RSMPI_BXOR else MPI_Op(10);
    minloc: MPI_Op = GLUE_MINLOC else MPI_Op(11);
    maxloc: MPI_Op = GLUE_MAXLOC else MPI_Op(12);
    replace: MPI_Op = GLUE_REPLACE else MPI_Op(13);
    no_op: MPI_Op = GLUE_NO_OP else MPI_Op(14);
}

/// A row of the table in constants.c.
#[repr(C)]
pub struct Predefined {
    pub datatype: MPI_Datatype,
    pub kind: u32,
    pub size: u32,
}

#[cfg(feature = "mpi")]
#[allow(improper_ctypes)]
unsafe extern "C" {
    static GLUE_PREDEFINED: Predefined;
    safe static GLUE_PREDEFINED_COUNT: usize;
    #[link_name = "GLUE_supports_gpus"]
    pub safe fn supports_gpus() -> bool;
}

#[cfg(feature = "mpi")]
#[inline]
pub fn predefined() -> &'static [Predefined] {
    // SAFETY: a constant array of that length.
    unsafe { std::slice::from_raw_parts(&raw const GLUE_PREDEFINED, GLUE_PREDEFINED_COUNT) }
}
