# relay.pl PORT PROXY_HOST PROXY_PORT: passes the connections that tproxy hands it on to the API proxy.
# Unlike systemd-socket-proxyd, it passes a reset on as a reset, which `mode: reset` needs.
use strict;
use warnings;
use Socket qw(:DEFAULT IPPROTO_IP IPPROTO_TCP TCP_NODELAY);

my $IP_TRANSPARENT = 19;
my ($port, $proxy_host, $proxy_port) = @ARGV;

# Ends both directions of a connection, with a reset to each side.
sub abort {
    my @sockets = @_;
    setsockopt($_, SOL_SOCKET, SO_LINGER, pack('ii', 1, 0)) for @sockets;
    kill 'KILL', 0;
}

sub copy {
    my ($from, $to) = @_;
    setsockopt($to, IPPROTO_TCP, TCP_NODELAY, 1);
    while (my $length = sysread($from, my $data, 65536) // abort($from, $to)) {
        (syswrite($to, $data) // 0) == $length or abort($from, $to);
    }
    shutdown($to, SHUT_WR);
}

# One process for each direction, in a group of their own.
sub relay {
    my ($pod) = @_;
    setpgrp;
    socket(my $proxy, PF_INET, SOCK_STREAM, 0) or abort($pod);
    connect($proxy, sockaddr_in($proxy_port, inet_aton($proxy_host))) or abort($pod);
    my $other = fork // abort($pod, $proxy);
    $other ? copy($pod, $proxy) : copy($proxy, $pod);
}

socket(my $listener, PF_INET, SOCK_STREAM, 0) or die "socket: $!";
setsockopt($listener, IPPROTO_IP, $IP_TRANSPARENT, 1) or die "IP_TRANSPARENT: $!";
# Accepted sockets have the API server's port, and without SO_REUSEADDR would keep it from restarting.
setsockopt($listener, SOL_SOCKET, $_, 1) for SO_REUSEADDR, SO_KEEPALIVE;
bind($listener, sockaddr_in($port, INADDR_LOOPBACK)) or die "bind: $!";
listen($listener, SOMAXCONN) or die "listen: $!";
exit if fork // die "fork: $!";

local @SIG{qw(CHLD PIPE)} = ('IGNORE', 'IGNORE');
while (1) {
    accept(my $pod, $listener) or next;
    next if fork // next;
    close $listener;
    relay($pod);
    exit;
}
