//! `kyarn history`, against a real API server, SQLite, PostgreSQL and an S3 server.

mod callers;
mod gateway;
mod live;
mod meter;
mod outages;
mod stage;
mod stored;
