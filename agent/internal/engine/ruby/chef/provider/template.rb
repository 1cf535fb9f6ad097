# frozen_string_literal: true

class Chef
  class Provider
    # The resource supplies the content, so this is the provider of file under another name.
    class Template < Chef::Provider::File; end
  end
end
