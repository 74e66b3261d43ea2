//! Not written yet.

pub fn report(_job: Option<&crate::comm::Comm>) {}
