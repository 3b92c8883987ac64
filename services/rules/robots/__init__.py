"""What a site's own files allow."""
