//! Telling H.264's fields from its frames, with FFmpeg's parser. Two fields make one frame.

use std::ptr::{self, NonNull};

use anyhow::{Context as _, Result};
use ffmpeg_next::{Stream, codec, ffi};

pub struct FieldParser {
    parser: NonNull<ffi::AVCodecParserContext>,
    context: codec::Context,
}

impl FieldParser {
    pub fn new(stream: &Stream) -> Result<Self> {
        let context = codec::Context::from_parameters(stream.parameters())?;
        // SAFETY: a new parser is ours alone.
        unsafe {
            let parser = ffi::av_parser_init(ffi::AVCodecID::AV_CODEC_ID_H264 as i32);
            let mut parser = NonNull::new(parser).context("this FFmpeg has no parser for H.264")?;
            parser.as_mut().flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
            Ok(Self { parser, context })
        }
    }

    /// Whether anything but a whole frame begins in a packet's `data`, which FFmpeg has padded.
    pub fn is_field(&mut self, data: &[u8]) -> bool {
        const NO_TIME: i64 = ffi::AV_NOPTS_VALUE;
        // SAFETY: the parser and its context are alive, and it keeps no pointer to a complete frame.
        unsafe {
            let (parser, context) = (self.parser.as_ptr(), self.context.as_mut_ptr());
            (*parser).picture_structure = ffi::AVPictureStructure::AV_PICTURE_STRUCTURE_UNKNOWN;
            let size = data.len() as i32;
            ffi::av_parser_parse2(
                parser,
                context,
                &mut ptr::null_mut(),
                &mut 0,
                data.as_ptr(),
                size,
                NO_TIME,
                NO_TIME,
                0,
            );
            (*parser).picture_structure != ffi::AVPictureStructure::AV_PICTURE_STRUCTURE_FRAME
        }
    }
}

impl Drop for FieldParser {
    fn drop(&mut self) {
        // SAFETY: the parser is ours.
        unsafe { ffi::av_parser_close(self.parser.as_ptr()) };
    }
}
