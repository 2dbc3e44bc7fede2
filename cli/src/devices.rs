//! `vmafcompare devices`.

use std::io::{self, Write};

use anyhow::Result;
use gstvmafcompare::internal::{DeviceSurvey, survey};

use crate::input;

pub fn list() -> Result<()> {
    gst::init()?;
    let mut out = io::stdout();
    for DeviceSurvey {
        index,
        name,
        driver,
        software,
        routes,
    } in survey()?
    {
        writeln!(
            out,
            "{index}: {name}, driver {driver}{}",
            if software {
                " (software: exact, but slow)"
            } else {
                ""
            }
        )?;
        match routes {
            Err(cause) => writeln!(out, "   cannot score: {cause:#}")?,
            Ok(routes) => routes
                .into_iter()
                .try_for_each(|(route, state)| match state {
                    Ok(detail) => writeln!(out, "   {route:7} yes, {detail}"),
                    Err(cause) => writeln!(out, "   {route:7} no: {cause:#}"),
                })?,
        }
    }
    let decoders = input::hardware_decoders();
    Ok(writeln!(
        out,
        "Hardware decoders: {}",
        if decoders.is_empty() {
            "none".into()
        } else {
            decoders.join(", ")
        }
    )?)
}
