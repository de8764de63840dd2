//! What the command line and the web pages show of a cluster.
