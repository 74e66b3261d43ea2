//! Whether a frame fits the receive that meets it.

use std::fmt;

use super::{Frame, Shape};
use crate::element::Element;
use crate::error::{Error, Result, Status};

#[derive(Clone, Copy)]
pub struct Expected {
    pub shape: Shape,
    pub element: Element,
    /// The most rows and columns, unless the receiver allocates.
    pub capacity: Option<[usize; 2]>,
}

impl Expected {
    #[inline]
    pub fn any(shape: Shape, element: Element) -> Self {
        Self { shape, element, capacity: None }
    }

    /// The frame as the receiver is to see it. `ranks` are the sender and the receiver.
    #[inline(always)]
    pub fn admit(&self, sent: &Frame, zero_is_empty: bool, ranks: [usize; 2]) -> Result<Frame> {
        let rows = match (sent.shape, self.shape) {
            // What is empty has no type.
            (a, b) if a == b && (sent.element.matches(self.element) || sent.bytes() == 0) => {
                sent.rows
            }
            (Shape::Scalar, Shape::Sequence) if zero_is_empty && sent.is_zero => 0,
            (Shape::Sequence, Shape::Scalar)
                if zero_is_empty && sent.rows == 0 && self.element.kind.is_integer() =>
            {
                1
            }
            _ => return Err(self.refusal(Status::Mismatch, sent, ranks)),
        };
        match self.capacity {
            Some([most_rows, most_cols]) if rows > most_rows || sent.cols > most_cols => {
                Err(self.refusal(Status::TooSmall, sent, ranks))
            }
            _ => Ok(Frame {
                shape: self.shape,
                element: self.element,
                rows,
                is_zero: false,
                ..*sent
            }),
        }
    }

    #[cold]
    fn refusal(&self, status: Status, sent: &Frame, [from, to]: [usize; 2]) -> Error {
        Error::new(status, format!("rank {from} sent {sent}, but rank {to} expects {self}"))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { shape, element, capacity } = self;
        match (shape, capacity) {
            (Shape::Sequence, Some([rows, _])) => {
                write!(f, "a sequence of at most {rows} ({element})")
            }
            (Shape::Matrix, Some([rows, cols])) => {
                write!(f, "a matrix of at most {rows} x {cols} ({element})")
            }
            _ => write!(f, "a {shape} ({element})"),
        }
    }
}
