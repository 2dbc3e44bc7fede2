//! Watches live channels, and serves their quality to Prometheus.

mod channel;
mod config;
mod demo;
mod metrics;
mod text;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use tiny_http::{Header, Response, Server};

use crate::metrics::Metrics;

/// Watches live channels, and serves their quality to Prometheus
#[derive(Parser)]
struct Args {
    /// The TOML file that lists the channels
    #[arg(required_unless_present = "demo")]
    config: Option<PathBuf>,
    /// Watch a generated channel that has one fault after another
    #[arg(long, conflicts_with = "config")]
    demo: bool,
    /// Where to serve /metrics
    #[arg(long, default_value = "127.0.0.1:9464")]
    listen: SocketAddr,
    /// Check the file, print the channels as they were read, and exit
    #[arg(long)]
    check: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    gst::init()?;
    let channels = match &args.config {
        Some(path) => {
            config::read(path).with_context(|| format!("cannot read {}", path.display()))?
        }
        None => config::parse(demo::CONFIG)?,
    };
    // A misspelt name should stop the program now, since no restart will cure it.
    for channel in &channels {
        channel
            .check()
            .with_context(|| format!("channel {:?}", channel.name))?;
    }
    if args.check {
        for channel in &channels {
            println!("{channel}");
        }
        return Ok(());
    }

    let server = Server::http(args.listen)
        .map_err(|error| anyhow!("cannot listen on {}: {error}", args.listen))?;
    println!("Serving http://{}/metrics", server.server_addr());
    let metrics = Arc::new(Metrics::default());
    for channel in channels {
        let metrics = metrics.clone();
        let prepare = if args.demo {
            demo::add_faults
        } else {
            |_: &gst::Pipeline| Ok(())
        };
        thread::spawn(move || channel::keep_watching(&channel, &metrics, prepare));
    }
    serve(&server, &metrics)
}

fn serve(server: &Server, metrics: &Metrics) -> Result<()> {
    let content_type: Header = "Content-Type: text/plain; version=0.0.4; charset=utf-8"
        .parse()
        .map_err(|()| anyhow!("a bad header"))?;
    loop {
        let request = server.recv()?;
        let response = match request.url().split('?').next() {
            Some("/metrics") => Response::from_data(metrics.to_string()),
            _ => Response::from_data("See /metrics\n").with_status_code(404),
        };
        // A client that has gone away is its own problem.
        let _ = request.respond(response.with_header(content_type.clone()));
    }
}
