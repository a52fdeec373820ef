"""From a recording's sound to its notes. PyAV and the network are loaded only when audio comes."""
