//! Memory that the CPU can map: system memory, and device memory that is read back.

use std::sync::Arc;

use anyhow::{Context, Result};
use vk_shaders::frame::{Source, Uploader};

use super::loans::Loans;
use super::{Picture, host_pool};

/// Sends the picture on the transfer queue. Also returns whether the CPU had to copy it.
pub fn upload(
    uploader: &mut Uploader,
    picture: &Picture,
    loans: &Arc<Loans>,
) -> Result<(Source, bool)> {
    let buffer = picture.buffer;
    let mut maps = Vec::new();
    for bytes in picture.byte_ranges()? {
        let (memories, start) = buffer
            .find_memory(bytes.clone())
            .context("a plane lies outside its buffer")?;
        maps.push((
            buffer
                .map_range_readable(memories)
                .context("cannot map the buffer")?,
            start..start + bytes.len(),
        ));
    }
    let windows: Vec<_> = maps
        .iter()
        .map(|(map, bytes)| &map[bytes.clone()])
        .collect();
    if let Some(home) = host_pool::home_of(buffer.peek_memory(0))
        && let Some(mut source) = uploader.upload_in_place(&picture.layout, &windows, &home)?
    {
        source.borrow(loans.borrow(buffer));
        return Ok((source, false));
    }
    Ok((uploader.upload(&picture.layout, &windows)?, true))
}
