"""What all sources share: the Source protocol, the digest and its builder."""
