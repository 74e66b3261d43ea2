//! The shared memory of one communicator on one machine: a `memfd`, which has no name to leak.

use std::ffi::CString;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable};

/// Up to this size all pages are mapped at once, which is cheaper than a fault for each.
const MAP_AT_ONCE: usize = 2 << 20;

/// How another rank finds the file and knows that it is the right one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Ticket {
    pid: u32,
    descriptor: i32,
    token: u64,
}

impl Ticket {
    fn name(self) -> String {
        format!("ferry-{:016x}", self.token)
    }
}

pub struct Segment {
    start: *mut u8,
    len: usize,
}

// SAFETY: it only holds the mapping; what lies in it has its own rules.
unsafe impl Send for Segment {}
// SAFETY: as above.
unsafe impl Sync for Segment {}

impl Segment {
    /// The file must stay open until all ranks have joined. Its first word is the token.
    pub fn create(len: usize) -> io::Result<(File, Ticket)> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        if limit.rlim_cur < len as libc::rlim_t {
            // Growing the file would raise SIGXFSZ.
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let token = RandomState::new().hash_one(len) | 1;
        let mut ticket = Ticket { pid: std::process::id(), descriptor: -1, token };
        let name = CString::new(ticket.name())?;
        // SAFETY: the name is a C string.
        ticket.descriptor = unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) };
        if ticket.descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new.
        let file = unsafe { File::from_raw_fd(ticket.descriptor) };
        file.set_len(len as u64)?;
        file.write_all_at(&token.to_ne_bytes(), 0)?;
        Ok((file, ticket))
    }

    /// Maps the file and reserves `part`, so that touching it can never raise SIGBUS.
    pub fn join(ticket: Ticket, len: usize, part: Range<usize>) -> io::Result<Self> {
        // In another process namespace the path means some other file, which must not be opened.
        let path = format!("/proc/{}/fd/{}", ticket.pid, ticket.descriptor);
        if !fs::read_link(&path)?
            .to_string_lossy()
            .starts_with(&format!("/memfd:{}", ticket.name()))
        {
            return Err(io::ErrorKind::NotFound.into());
        }
        let file = File::options().read(true).write(true).open(path)?;
        let mut token = [0; 8];
        file.read_exact_at(&mut token, 0)?;
        if token != ticket.token.to_ne_bytes() || file.metadata()?.len() != len as u64 {
            return Err(io::ErrorKind::NotFound.into());
        }
        // SAFETY: it only concerns the file.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), part.start as _, part.len() as _) } {
            0 => {}
            code => return Err(io::Error::from_raw_os_error(code)),
        }
        let flags = libc::MAP_SHARED | if len <= MAP_AT_ONCE { libc::MAP_POPULATE } else { 0 };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping, at an address of the kernel's choice.
        match unsafe { libc::mmap(std::ptr::null_mut(), len, access, flags, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.cast(), len }),
        }
    }

    pub(super) fn at(&self, offset: usize) -> *mut u8 {
        assert!(offset < self.len);
        self.start.wrapping_add(offset)
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: the lane that owns the segment owns all pointers into it.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
