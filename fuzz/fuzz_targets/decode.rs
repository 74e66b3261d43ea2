//! Any bytes may arrive on a lent tag. What the decoder accepts must be safe to receive.

#![no_main]

use ferry::link::wire::{LONGEST_HEAD, decode, encode};
use ferry::memory::{Source, Target};

libfuzzer_sys::fuzz_target!(|message: &[u8]| {
    let Some(head) = decode(message) else { return };
    let frame = head.frame;
    assert!(isize::try_from(frame.bytes()).is_ok());
    assert!(!frame.to_string().is_empty());

    let Some(start) = head.joined_at else { return };
    let payload = &message[start..start + frame.bytes()];

    let mut again = [0u8; LONGEST_HEAD];
    let envelope = frame.envelope(head.number.unwrap_or(0));
    let (len, joined) = encode(&envelope, Source::of(payload).into(), Target::of(&mut again));
    let same = decode(&again[..len]).expect("the encoder's heads decode");
    assert_eq!((same.number, same.frame), (Some(envelope.number), frame));
    assert_eq!(same.joined_at.map(|start| &again[start..len]), joined.then_some(payload));
});
