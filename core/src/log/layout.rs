//! What every layout of a log implements.

use std::io;

use super::Ending;
pub use super::out::Out;
use crate::event::{Message, PairInfo};
use crate::model::Column;

/// The libvmaf release whose numbers and layouts these are.
pub const LIBVMAF_VERSION: &str = "3.2.0";

/// One way of writing a run down. Nothing is kept from frame to frame.
pub trait Layout: Send {
    fn begin(&mut self, _out: &mut Out) -> io::Result<()> {
        Ok(())
    }

    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()>;

    fn note(&mut self, _out: &mut Out, _message: &Message) -> io::Result<()> {
        Ok(())
    }

    fn end(&mut self, _out: &mut Out, _ending: &Ending) -> io::Result<()> {
        Ok(())
    }
}
