# Writes a web server's log in memory, parses it into nested hashes and sorts the result.
use strict;
use warnings;

my @lines = map {
    sprintf 'host%d GET /shop/%d/item/%d?ref=%x %d', $_ * 31 % 5003, $_ % 89, $_ * 7 % 1009, $_, $_ % 4096
} 1 .. 150_000;
my %visits;
for my $line (@lines) {
    my ($host, $path, $bytes) = $line =~ /^(\S+) GET ([^?]+)\S* (\d+)$/ or die "bad line: $line";
    push @{ $visits{$host} }, { parts => [ split m{/}, $path ], bytes => $bytes };
}
my $length = 0;
for my $host (sort keys %visits) {
    $length += length join ',', sort map { join '.', @{ $_->{parts} } } @{ $visits{$host} };
}
print scalar(keys %visits), " $length\n";
