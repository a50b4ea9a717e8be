"""`terraform fmt`, for Terraform."""

from hookkit.formatting.formatter import Formatter


class Terraform(Formatter):
    name = "terraform"
    command = ("terraform", "fmt", "-no-color", "-")
    config_files = (".terraform.lock.hcl", ".terraform-version")


FORMATTER = Terraform()
