# frozen_string_literal: true

class Chef
  # The errors that cookbooks raise and rescue by name.
  class Exceptions
    {
      RuntimeError => %i[Application AttributeNotFound ConfigurationError CookbookNotFound Exec FileNotFound
                         InvalidDataBagPath InvalidSearchQuery ResourceNotFound RoleNotFound UnsupportedAction],
      ArgumentError => %i[InvalidResourceSpecification ProviderNotFound RecipeNotFound ValidationFailed],
      NoMethodError => %i[ImmutableAttributeModification],
      NameError => %i[NoSuchResourceType]
    }.each { |parent, names| names.each { |name| const_set(name, Class.new(parent)) } }
  end
end
