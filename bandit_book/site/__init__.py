"""What turns executed chapters into the site, the PDF and the notebooks that readers take away."""
