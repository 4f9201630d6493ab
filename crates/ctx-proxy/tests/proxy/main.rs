//! The proxy between a real client and a real server, all on loopback.

mod harness;
mod limits;
mod records;
mod requests;
mod responses;
