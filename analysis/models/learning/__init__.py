"""What the Hebbian and infomax models share: images, claims, options and panels."""
