//! The tests that run in real time.

mod broadcast;
mod channels;
mod evening;
mod page;
mod protocols;
mod sender;
