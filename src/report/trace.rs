//! Not written yet.

pub fn finish(_job: Option<&crate::comm::Comm>) {}
