"""Written music: MusicXML, and the order in which its bars are played."""
