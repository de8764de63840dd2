//! The launcher's side of [`super::protocol`].

use std::io;
use std::time::Duration;

use anyhow::{Context, Result};
use prost::Message;
use tokio::time::{sleep, timeout};

use super::protocol::{
    CONFIRM, Caller, Confirmed, FETCH, FINISH, Fetched, Finished, Launch, PROTOCOL,
};
use crate::hadoop::Token;
use crate::hadoop::rpc::{Auth, Client, ClientError};
use crate::retry::back_off;

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Longer than the gateway holds a call.
const CALL_TIME: Duration = Duration::from_secs(40);
const FINISH_TIME: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Gateway {
    address: String,
    token: Token,
    caller: Caller,
    connection: Option<Client>,
}

impl Gateway {
    pub fn new(address: String, token: Token, caller: Caller) -> Self {
        Self {
            address,
            token,
            caller,
            connection: None,
        }
    }

    /// Waits until the container is started, through any outage of the gateway.
    pub async fn launch(&mut self) -> Result<Launch> {
        loop {
            if let Some(launch) = self.call::<Fetched>(FETCH).await?.launch {
                self.call::<Confirmed>(CONFIRM).await?;
                // The gateway's seats are for pods that wait.
                self.connection = None;
                return Ok(launch);
            }
        }
    }

    /// Whether to run another container. With no answer the pod ends, and its exit code tells the master.
    pub async fn finish(&mut self) -> bool {
        let answer = timeout(FINISH_TIME, self.call_once::<Finished>(FINISH)).await;
        self.caller.turn += 1;
        matches!(answer, Ok(Ok(Finished { stay: true })))
    }

    async fn call<Reply: Message + Default>(&mut self, method: &str) -> Result<Reply> {
        let mut failures = 0_u32;
        loop {
            match self.call_once(method).await {
                Err(error) if error.is_retriable() => {
                    failures = failures.saturating_add(1);
                    if failures.is_power_of_two() {
                        eprintln!(
                            "kyarn: waiting for the gateway at {}: {error}",
                            self.address
                        );
                    }
                    sleep(back_off(failures, FIRST_PAUSE, LONGEST_PAUSE)).await;
                }
                result => return result.context("the gateway refused this container"),
            }
        }
    }

    async fn call_once<Reply: Message + Default>(
        &mut self,
        method: &str,
    ) -> Result<Reply, ClientError> {
        let mut client = match self.connection.take() {
            Some(client) => client,
            None => {
                let auth = Auth::Token(self.token.clone());
                let connected =
                    timeout(CONNECT_TIME, Client::connect(&self.address, PROTOCOL, auth));
                connected.await.map_err(io::Error::from)??
            }
        };
        let called = timeout(CALL_TIME, client.call(method, &self.caller));
        let reply = called.await.map_err(io::Error::from)??;
        self.connection = Some(client);
        Ok(reply)
    }
}
