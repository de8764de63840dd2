//! What a launcher and the gateway say to each other, over Hadoop's IPC with the application's launch token.
//!
//! A launcher calls [`FETCH`] until it has a [`Launch`], then [`CONFIRM`], and runs the command only after that reply.
//! With an agent it calls [`FINISH`] when a container's command has succeeded, and may be told to begin again.
//! Each call takes a [`Caller`], and may be repeated after a broken connection.

use prost::Message;

use crate::hadoop::messages::ContainerLaunchContext;

pub const PROTOCOL: &str = "io.kyarn.LauncherProtocolPB";
pub const FETCH: &str = "fetch";
pub const CONFIRM: &str = "confirm";
pub const FINISH: &str = "finish";

#[derive(Clone, PartialEq, Message)]
pub struct Caller {
    #[prost(string, tag = "1")]
    pub pod: String,
    #[prost(string, tag = "2")]
    pub pod_uid: String,
    /// How many containers the pod has run before the one in question.
    #[prost(uint32, tag = "3")]
    pub turn: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Fetched {
    /// None if the master has not started the container within the time that the gateway holds a call.
    #[prost(message, optional, tag = "1")]
    pub launch: Option<Launch>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Launch {
    #[prost(string, tag = "1")]
    pub container_id: String,
    #[prost(string, tag = "2")]
    pub application_id: String,
    #[prost(string, tag = "3")]
    pub user: String,
    #[prost(string, tag = "4")]
    pub node_host: String,
    #[prost(int32, tag = "5")]
    pub node_port: i32,
    #[prost(bool, tag = "6")]
    pub is_master: bool,
    /// Milliseconds since 1970.
    #[prost(int64, tag = "7")]
    pub submit_time: i64,
    /// A master's tokens include the one for the gateway.
    #[prost(message, optional, tag = "8")]
    pub context: Option<ContainerLaunchContext>,
    #[prost(message, optional, tag = "9")]
    pub agent: Option<Agent>,
}

/// The agent of the container's node.
#[derive(Clone, PartialEq, Message)]
pub struct Agent {
    #[prost(uint32, tag = "1")]
    pub port: u32,
    #[prost(string, tag = "2")]
    pub log_key: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Confirmed {}

#[derive(Clone, PartialEq, Message)]
pub struct Finished {
    /// The gateway tells the master of the end, and the pod is to run another container.
    #[prost(bool, tag = "1")]
    pub stay: bool,
}
