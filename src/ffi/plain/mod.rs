//! Plain messages, non-blocking collectives, waits and the request registry.

mod collectives;
mod convert;
mod messages;
mod registry;
mod requests;
mod shortcut;
