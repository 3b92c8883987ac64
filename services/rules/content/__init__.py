"""What a body and its headers hold."""
