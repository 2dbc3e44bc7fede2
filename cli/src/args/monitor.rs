//! The flags of `monitor`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;

use super::settings::{given, text};
use super::units;

#[derive(Args)]
pub struct Monitor {
    /// The reference's URL and the feed's, a feed's URL alone, or a TOML file of channels. SRT, UDP, RTP, RTSP and HLS work
    #[arg(value_name = "URL", required_unless_present = "demo")]
    pub inputs: Vec<OsString>,
    /// Watch a generated channel that has one fault after another
    #[arg(long, conflicts_with = "inputs")]
    pub demo: bool,
    /// What the channel of the URLs is called [default: the feed's address]
    #[arg(long, conflicts_with = "demo")]
    pub name: Option<String>,
    /// Where to serve the status page and /metrics. There is no authentication
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:9464")]
    pub listen: SocketAddr,
    /// Keep a JSON lines log of every run of every channel in this folder
    #[arg(long, value_name = "DIR")]
    pub log_dir: Option<PathBuf>,
    /// Check the settings, print the channels as they were read, and exit
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub settings: ChannelSettings,
}

#[derive(Args)]
#[command(next_help_heading = "Settings, for each channel that has none of its own")]
pub struct ChannelSettings {
    /// Alarms in place of the usual ones: 'vmaf<70:hold=2s|dist-loss|mismatch'
    #[arg(long)]
    alarms: Option<String>,
    /// How much later or earlier the feed may be than its reference [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    max_delay: Option<u64>,
    /// What counts in neither pairing nor scores: rectangles such as 100%x10%+0+90%, and auto for overlays, joined by |
    #[arg(long, value_name = "PARTS")]
    ignore: Option<String>,
    /// Any property of the element, such as subsample=2; repeatable
    #[arg(long, value_name = "PROPERTY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (property, value) = text.split_once('=').ok_or("write PROPERTY=VALUE")?;
    Ok((property.trim().into(), value.trim().into()))
}

impl ChannelSettings {
    pub fn properties(&self) -> BTreeMap<String, String> {
        let mut properties = given([
            ("alarms", self.alarms.clone()),
            ("max-delay", text(self.max_delay)),
            ("ignore", self.ignore.clone()),
        ]);
        properties.extend(self.set.iter().cloned());
        properties
    }
}
