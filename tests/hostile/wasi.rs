//! WASI has nothing in it.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::installed;

#[test]
fn there_are_no_files_environment_arguments_or_input() {
    let nothing = "folders 0, environment [], arguments [], folder None, input None";
    installed().tries("look_around", "").exits(0).says(nothing);
}

#[test]
fn there_are_no_sockets_even_if_its_tools_have_the_network() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = installed();
    project.grant("network: true");
    let ran = project.tries("open_sockets", &server.local_addr().unwrap().port().to_string());
    ran.exits(0).says("tcp false, udp false, names false");
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn sleeping_counts_against_its_time() {
    let project = installed();
    project.tries("sleep", "3600000").stops("slept for over 5 s");
    project.tries_briefly("sleep", "300").stops("computed for more than 1 s");
}

#[test]
fn printing_is_limited() {
    installed().tries("flood_stdout", "").exits(0).says("stdout closed after 1024 KiB");
}

#[test]
fn exiting_ends_only_the_deployer() {
    installed().tries("exit_host", "").stops("was stopped");
}

#[test]
fn random_bytes_are_limited() {
    installed().tries("draw_random", "").stops("exceeds limit");
}
