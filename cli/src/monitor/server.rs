//! The HTTP server for the status page and the metrics.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tiny_http::{Header, Request, Response, Server};

use super::status::Status;
use super::{metrics, page};

/// A client that reads slowly holds one of these.
const THREADS: usize = 4;
const TEXT: &str = "text/plain; charset=utf-8";

/// Returns the address, whose port the system has chosen if it was 0.
pub fn start(address: SocketAddr, statuses: Arc<[Mutex<Status>]>) -> Result<SocketAddr> {
    let server =
        Server::http(address).map_err(|error| anyhow!("cannot listen on {address}: {error}"))?;
    let server = Arc::new(server);
    for _ in 0..THREADS {
        let server = server.clone();
        let statuses = statuses.clone();
        thread::spawn(move || {
            for request in server.incoming_requests() {
                answer(request, &statuses);
            }
        });
    }
    server.server_addr().to_ip().context("no address")
}

fn answer(request: Request, statuses: &[Mutex<Status>]) {
    let (code, content_type, body) = match request.url().split('?').next().unwrap_or_default() {
        "/" => (200, "text/html; charset=utf-8", page::HTML.into()),
        "/page.css" => (200, "text/css; charset=utf-8", page::STYLE.into()),
        "/page.js" => (200, "text/javascript; charset=utf-8", page::SCRIPT.into()),
        "/status.json" => (200, "application/json", page::data(statuses).to_string()),
        "/metrics" => match metrics::render(statuses) {
            Ok(text) => (200, metrics::CONTENT_TYPE, text),
            Err(error) => (500, TEXT, error.to_string()),
        },
        _ => (404, TEXT, "See / and /metrics\n".into()),
    };
    let headers = [
        ("Content-Type", content_type),
        (
            "Content-Security-Policy",
            "default-src 'self'; img-src data:",
        ),
        ("X-Content-Type-Options", "nosniff"),
        ("Cache-Control", "no-store"),
    ];
    let response = headers
        .into_iter()
        .filter_map(|(name, value)| Header::from_bytes(name, value).ok())
        .fold(Response::from_data(body), Response::with_header);
    // A client that has gone away is its own problem.
    let _ = request.respond(response.with_status_code(code));
}
