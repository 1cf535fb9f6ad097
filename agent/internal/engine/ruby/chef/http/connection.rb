# frozen_string_literal: true

class Chef
  class HTTP
    # One request to one server, through the proxy and with the certificates that Chef::Config names.
    class Connection
      SILENCE_SECONDS = 300

      def initialize(uri)
        @uri = uri
      end

      # The block, if there is one, reads the body of a successful answer.
      def exchange(verb, headers, body)
        request = Net::HTTPGenericRequest.new(verb, !body.nil?, verb != 'HEAD', @uri.request_uri, headers)
        request.basic_auth(*credentials(@uri)) if @uri.user
        client.request(request, body) { |answer| yield answer if block_given? && answer.is_a?(Net::HTTPSuccess) }
      end

      private

      def client
        through = proxy
        http = Net::HTTP.new(@uri.hostname, @uri.port, through&.hostname, through&.port, *(credentials(through) if through&.user))
        http.read_timeout = Chef::Config[:rest_timeout] || SILENCE_SECONDS
        secure(http) if @uri.scheme == 'https'
        http
      end

      def secure(http)
        http.use_ssl = true
        http.verify_mode = Chef::Config[:ssl_verify_mode].to_sym == :verify_none ? OpenSSL::SSL::VERIFY_NONE : OpenSSL::SSL::VERIFY_PEER
        http.cert_store = OpenSSL::X509::Store.new.tap(&:set_default_paths)
        trusted = Dir.glob("#{Chef::Util::PathHelper.escape_glob(Chef::Config[:trusted_certs_dir])}/*.{crt,pem}")
        [*trusted, *Chef::Config[:ssl_ca_file]].each { |path| http.cert_store.add_file(path) }
      end

      def proxy
        address = setting("#{@uri.scheme}_proxy")
        exempt = setting('no_proxy').scan(/[^\s,]+/).any? do |name|
          ["*#{name}", "*#{name}:#{@uri.port}"].any? { |pattern| File.fnmatch?(pattern, "#{@uri.hostname}:#{@uri.port}") }
        end
        URI(address.include?('://') ? address : "http://#{address}") unless address.empty? || exempt
      end

      def setting(name)
        (Chef::Config[name] || ENV[name] || ENV.fetch(name.upcase, nil)).to_s
      end

      def credentials(uri)
        [uri.user, uri.password].map { |text| URI::RFC2396_Parser.new.unescape(text.to_s) }
      end
    end
  end
end
