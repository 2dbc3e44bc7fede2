//! A network stream that is opened again whenever it breaks down, while its channel runs on and raises the alarms.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use gst::prelude::*;
use gst::{PadProbeReturn, PadProbeType};
use vmafcompare::Side;

use super::connection::Connection;
use super::restart::{Backoff, Breakdown};

/// A feed that is back should soon be measured again.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub struct Feed {
    pub side: Side,
    url: String,
    pipeline: gst::Pipeline,
    target: gst::Pad,
    connection: Option<Connection>,
    next_attempt: Instant,
    backoff: Backoff,
}

impl Feed {
    /// Its pictures will go into `queue`, once [`keep_open`](Self::keep_open) is called.
    pub fn new(
        side: Side,
        url: &str,
        pipeline: &gst::Pipeline,
        queue: &gst::Element,
    ) -> Result<Self> {
        check_url(url)?;
        claim_liveness(queue)?;
        Ok(Self {
            side,
            url: url.into(),
            pipeline: pipeline.clone(),
            target: queue.static_pad("sink").context("no sink")?,
            connection: None,
            next_attempt: Instant::now(),
            backoff: Backoff::up_to(LONGEST_PAUSE),
        })
    }

    pub fn is_open(&self) -> bool {
        self.connection.is_some()
    }

    pub fn has_delivered(&self) -> bool {
        self.connection
            .as_ref()
            .is_some_and(Connection::has_delivered)
    }

    /// Must be called often while the pipeline plays. Returns any new breakdown, with the pause that follows it.
    pub fn keep_open(&mut self) -> Option<(Breakdown, Duration)> {
        let breakdown = match &mut self.connection {
            Some(connection) => connection.breakdown()?,
            None if Instant::now() < self.next_attempt => return None,
            None => match Connection::open(&self.url, &self.pipeline, &self.target) {
                Ok(connection) => {
                    self.connection = Some(connection);
                    return None;
                }
                Err(error) => error.into(),
            },
        };
        // After a silence the port is opened again at once, since the sender may be back at any moment.
        let pause = match breakdown {
            Breakdown::Silence(..) => Duration::ZERO,
            _ => self.backoff.next_pause(self.has_delivered()),
        };
        self.connection = None;
        self.next_attempt = Instant::now() + pause;
        Some((breakdown, pause))
    }
}

/// Fails for a URL that no restart would cure.
fn check_url(url: &str) -> Result<()> {
    let scheme = url.split(':').next().unwrap_or_default();
    match gst::Element::make_from_uri(gst::URIType::Src, url, None) {
        Ok(_) => Ok(()),
        Err(error) if error.matches(gst::URIError::UnsupportedProtocol) => {
            bail!("no GStreamer plugin here reads {scheme}:// URLs")
        }
        Err(error) => Err(error.into()),
    }
}

/// A feed is live whatever its source says, and while it has none, so that the element never waits for it.
fn claim_liveness(queue: &gst::Element) -> Result<()> {
    let inlet = queue.static_pad("sink").context("no sink")?;
    let outlet = queue.static_pad("src").context("no src")?;
    let kinds = PadProbeType::QUERY_UPSTREAM | PadProbeType::PUSH;
    outlet.add_probe(kinds, move |_, probed| {
        let query = probed.query_mut().map(|query| query.view_mut());
        let Some(gst::QueryViewMut::Latency(answer)) = query else {
            return PadProbeReturn::Ok;
        };
        let mut upstream = gst::query::Latency::new();
        inlet.peer_query(&mut upstream);
        answer.set(true, upstream.result().1, gst::ClockTime::NONE);
        PadProbeReturn::Handled
    });
    Ok(())
}
