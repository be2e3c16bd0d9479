# Opens a new connection to each target 20 times a second, until its input ends. It needs only perl-base.
#
# In:  "ID ADDRESS PORT [PATH]" adds or changes a target, which gets a GET if it has a path. "ID" removes it.
#      An answer of 500 or above is followed by a GET of /, as a proxy that drains fails only its readiness path.
# Out: "ROUND" when a round begins, and "ROUND ID 1" or "ROUND ID 0" when a probe ends. ROUND is the uptime in
#      twentieths of a second. A round that this is too late for is left out.
use strict;
use warnings;
use Fcntl;
use Socket;

my $PATIENCE = 5 * 20;
my (%targets, %open, $ended);
my ($input, $round) = ('', 0);
local $| = 1;
local $SIG{PIPE} = 'IGNORE';

sub now {
  open my $uptime, '<', '/proc/uptime' or die $!;
  my ($seconds) = split ' ', <$uptime>;
  close $uptime;
  return $seconds * 20;
}

sub finish {
  my ($probe, $answered) = @_;
  print "$probe->{round} $probe->{id} $answered\n";
  delete $open{fileno $probe->{socket}};
}

sub start {
  my ($round, $id, $address, $port, $path) = @_;
  # Having no socket to spare is no failure of the Service.
  socket my $socket, PF_INET, SOCK_STREAM, 0 or return;
  fcntl $socket, F_SETFL, O_NONBLOCK;
  my $request = $path && "GET $path HTTP/1.1\r\nHost: $address:$port\r\nUser-Agent: unkind-probe\r\nConnection: close\r\n\r\n";
  my $probe = $open{fileno $socket} = {socket => $socket, id => $id, round => $round, request => $request,
    address => $address, port => $port, path => $path};
  connect $socket, sockaddr_in($port, inet_aton($address)) or $!{EINPROGRESS} or finish($probe, 0);
}

sub connected {
  my ($probe) = @_;
  return finish($probe, 0) if unpack 'i', getsockopt $probe->{socket}, SOL_SOCKET, SO_ERROR;
  return finish($probe, 1) unless $probe->{request};
  $probe->{sent} = syswrite $probe->{socket}, $probe->{request} or finish($probe, 0);
}

sub answered {
  my ($probe) = @_;
  sysread $probe->{socket}, my $answer, 65536 or return finish($probe, 0);
  return finish($probe, 1) unless $answer =~ m{^HTTP/\S+ 5};
  return finish($probe, 0) if $probe->{path} eq '/';
  start(@$probe{qw(round id address port)}, '/');
  delete $open{fileno $probe->{socket}};
}

while (!$ended || %open) {
  if (!$ended && int now() > $round) {
    $round = int now();
    print "$round\n";
    # Oldest first: if kube-proxy moves a port between two probes, one of them still finds it.
    start($round, $_, @{$targets{$_}}) for sort { $a <=> $b } keys %targets;
  }
  my ($readable, $writable) = ('', '');
  vec($readable, 0, 1) = 1 unless $ended;
  vec($open{$_}{sent} ? $readable : $writable, $_, 1) = 1 for keys %open;
  # Taken first, so that a probe is given up only if it was still unanswered after its time had passed.
  my $asked = now();
  next if select($readable, $writable, undef, 0.01) < 0;

  for my $number (keys %open) {
    my $probe = $open{$number};
    if (vec $writable, $number, 1) {
      connected($probe);
      $probe->{since} = now();
    } elsif (vec $readable, $number, 1) {
      answered($probe);
    } elsif ($asked > ($probe->{since} // $probe->{round}) + $PATIENCE) {
      finish($probe, 0);
    }
  }
  next unless vec $readable, 0, 1;
  $ended = !sysread STDIN, $input, 65536, length $input;
  while ($input =~ s/^(.*)\n//) {
    my ($id, @target) = split ' ', $1;
    @target ? ($targets{$id} = \@target) : delete $targets{$id};
  }
}
